
// Ends every component's script. Streamlit has it draw with new data, and so can a feed.
export default function (context) {
  const place = (context.parentElement.host ?? context.parentElement).closest("[data-testid=stElementContainer]");
  if (place) place.update = (changes) => draw({ ...context, data: { ...context.data, ...changes } });
  return draw(context);
}

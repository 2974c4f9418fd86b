// Asks the server for news again and again, and hands each piece to the part of the page that shows it.

function show({ markup, components }) {
  for (const slot of document.querySelectorAll("[data-slot]")) {
    const html = markup[slot.dataset.slot];
    if (slot.shown !== html) slot.innerHTML = slot.shown = html;
  }
  for (const [key, changes] of Object.entries(components)) document.querySelector(`.st-key-${key}`)?.update?.(changes);
}

async function poll({ data, parentElement, setTriggerValue }) {
  const turn = (parentElement.turn = Symbol());
  const isWanted = () => parentElement.isConnected && parentElement.turn === turn;
  while (isWanted()) {
    const pause = new Promise((resolve) => setTimeout(resolve, 1000 * data.seconds));
    // While the server is away, Streamlit says so.
    const news = await fetch(data.address).then((answer) => answer.json()).catch(() => undefined);
    if (isWanted() && news === null) setTriggerValue("ended", true);
    if (isWanted() && news) show(news);
    await pause;
  }
}

const draw = (context) => void poll(context);

// Tiles are kept and changed in place, so that a live strip does not blink. Text is only ever text.

function newTile() {
  const tile = document.createElement("figure");
  const caption = document.createElement("figcaption");
  caption.append(document.createElement("div"), document.createElement("div"));
  tile.append(document.createElement("img"), caption);
  return tile;
}

export default function ({ data, parentElement }) {
  const gallery = parentElement.querySelector(".gallery");
  gallery.style.setProperty("--tile", `${data.size}px`);
  gallery.classList.toggle("fill", data.fill);
  while (gallery.children.length > data.tiles.length) gallery.lastChild.remove();
  data.tiles.forEach(({ source, crisp, alt, label, note, verdict }, place) => {
    const tile = gallery.children[place] ?? gallery.appendChild(newTile());
    const picture = tile.firstChild;
    if (picture.src !== source) picture.src = source;
    picture.alt = alt;
    picture.style.imageRendering = crisp ? "pixelated" : "auto";
    tile.className = verdict;
    const [first, second] = tile.lastChild.children;
    first.textContent = first.title = label;
    second.textContent = second.title = note;
  });
}

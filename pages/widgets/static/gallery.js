// Tiles are kept and changed in place, so that a live strip does not blink. Text is only ever text.

function newTile() {
  const tile = document.createElement("figure");
  const caption = document.createElement("figcaption");
  caption.append(document.createElement("div"), document.createElement("div"));
  tile.append(document.createElement("img"), caption);
  return tile;
}

// Selecting happens here, with no trip to the server. Only the edit itself is sent.
function makeEditable(gallery, bar, data, send) {
  const tiles = [...gallery.children];
  const isTicked = (tile) => tile.getAttribute("aria-checked") === "true";
  const tick = (some, on) => {
    some.forEach((tile) => tile.setAttribute("aria-checked", on));
    const count = tiles.filter(isTicked).length;
    bar.classList.toggle("idle", count === 0);
    bar.querySelector(".count").textContent = count ? `${count} selected` : "Click pictures to relabel or remove them.";
  };
  tiles.forEach((tile) => {
    tile.role = "checkbox";
    tile.tabIndex = 0;
    tile.onclick = () => tick([tile], !isTicked(tile));
    tile.onkeydown = (event) => {
      if (event.key !== " " && event.key !== "Enter") return;
      event.preventDefault();
      tile.click();
    };
  });

  const menu = bar.querySelector("select");
  const shown = JSON.stringify([data.dataset, data.ids, data.classes]);
  if (shown !== gallery.shown) {
    gallery.shown = shown;
    menu.replaceChildren(new Option("Choose a class", ""), ...data.classes.map((name) => new Option(name, name)));
    tick(tiles, false);
  }
  const ticked = (values) => values.filter((_, place) => isTicked(tiles[place]));
  const edit = (change) => {
    send("edit", { dataset: data.dataset, ids: ticked(data.ids), ...change });
    tick(tiles, false);
  };
  const suggestions = data.tiles.map((tile) => tile.suggestion);
  const suggests = !suggestions.includes(null);
  bar.querySelector(".all").hidden = bar.querySelector(".accept").hidden = !suggests;
  bar.querySelector(".relabel").classList.toggle("primary", !suggests);
  bar.querySelector(".all").onclick = () => tick(tiles, true);
  bar.querySelector(".accept").onclick = () => edit({ suggestions: ticked(suggestions) });
  bar.querySelector(".relabel").onclick = () => (menu.value ? edit({ label: menu.value }) : menu.focus());
  bar.querySelector(".remove").onclick = () => edit({ label: null });
  bar.querySelector(".clear").onclick = () => tick(tiles, false);
}

export default function ({ data, parentElement, setTriggerValue }) {
  const gallery = parentElement.querySelector(".gallery");
  gallery.style.setProperty("--tile", `${data.size}px`);
  gallery.classList.toggle("fill", data.fill);
  while (gallery.children.length > data.tiles.length) gallery.lastChild.remove();
  data.tiles.forEach(({ source, crisp, alt, file, label, note, verdict }, place) => {
    const tile = gallery.children[place] ?? gallery.appendChild(newTile());
    const picture = tile.firstChild;
    if (picture.src !== source) picture.src = source;
    picture.alt = alt;
    picture.title = file;
    picture.style.imageRendering = crisp ? "pixelated" : "auto";
    tile.className = verdict;
    const [first, second] = tile.lastChild.children;
    first.textContent = first.title = label;
    second.textContent = second.title = note;
  });

  const bar = parentElement.querySelector(".bar");
  bar.hidden = !data.ids?.length;
  if (!bar.hidden) makeEditable(gallery, bar, data, setTriggerValue);
}

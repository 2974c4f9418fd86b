// Tiles are kept and changed in place, so that a live strip does not blink. Text is only ever text.

function newTile() {
  const tile = document.createElement("div");
  const caption = document.createElement("div");
  caption.className = "caption";
  caption.append(document.createElement("div"), document.createElement("div"));
  tile.append(document.createElement("img"), caption);
  return tile;
}

// Selecting happens here, with no trip to the server. Only the edit itself is sent.
// Ticks outlast a change of page, until the dataset changes.
function makeEditable(gallery, bar, data, send) {
  const tiles = [...gallery.children];
  const menu = bar.querySelector("select");
  const source = JSON.stringify([data.dataset, data.version]);
  if (source !== gallery.source) {
    gallery.source = source;
    gallery.ticked = new Map(); // from a picture's id to its suggestion
    menu.replaceChildren(new Option("Choose a class", ""), ...data.classes.map((name) => new Option(name, name)));
  }
  const { ticked } = gallery;
  const show = () => {
    tiles.forEach((tile, place) => tile.setAttribute("aria-checked", ticked.has(data.ids[place])));
    const unseen = ticked.size - data.ids.filter((id) => ticked.has(id)).length;
    const count = `${ticked.size} selected${unseen ? `, ${unseen} not shown here` : ""}`;
    bar.classList.toggle("idle", !ticked.size);
    bar.querySelector(".count").textContent = ticked.size ? count : "Click pictures to relabel or remove them.";
  };
  const tick = (place) => ticked.set(data.ids[place], data.tiles[place].suggestion);
  const clear = () => show(ticked.clear());
  show();
  tiles.forEach((tile, place) => {
    tile.role = "checkbox";
    tile.tabIndex = 0;
    tile.onclick = () => show(ticked.delete(data.ids[place]) || tick(place));
    tile.onkeydown = (event) => {
      if (event.key !== " " && event.key !== "Enter") return;
      event.preventDefault();
      tile.click();
    };
  });

  const edit = (change) => {
    send("edit", { dataset: data.dataset, ids: [...ticked.keys()], ...change });
    clear();
  };
  const suggests = data.tiles.every((tile) => tile.suggestion !== null);
  bar.querySelector(".all").hidden = bar.querySelector(".accept").hidden = !suggests;
  bar.querySelector(".relabel").classList.toggle("primary", !suggests);
  bar.querySelector(".all").onclick = () => show(tiles.forEach((_, place) => tick(place)));
  bar.querySelector(".accept").onclick = () => edit({ suggestions: [...ticked.values()] });
  bar.querySelector(".relabel").onclick = () => (menu.value ? edit({ label: menu.value }) : menu.focus());
  bar.querySelector(".remove").onclick = () => edit({ label: null });
  bar.querySelector(".clear").onclick = clear;
}

function draw({ data, parentElement, setTriggerValue }) {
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
    tile.className = `tile ${verdict}`;
    const [first, second] = tile.lastChild.children;
    first.textContent = first.title = label;
    second.textContent = second.title = note;
  });

  const bar = parentElement.querySelector(".bar");
  bar.hidden = !data.ids?.length;
  if (!bar.hidden) makeEditable(gallery, bar, data, setTriggerValue);
}

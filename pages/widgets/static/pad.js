// A pad for a mouse, a finger, a pen or the keyboard. The drawing is sent each time the pen is lifted.

const KEY_STEP = 15;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function draw({ data, parentElement, setStateValue }) {
  const [canvas, hint, marker, clear, undo] = ["canvas", ".hint", ".pen", ".clear", ".undo"].map((selector) =>
    parentElement.querySelector(selector),
  );
  // This function runs again with every answer, perhaps in the middle of a stroke.
  const pad = (canvas.pad ??= { strokes: [], down: null, at: [canvas.width / 2, canvas.height / 4] });
  const context = canvas.getContext("2d");

  const paint = () => {
    context.fillStyle = data.paper;
    context.fillRect(0, 0, canvas.width, canvas.height);
    Object.assign(context, { strokeStyle: data.ink, lineWidth: data.width, lineCap: "round", lineJoin: "round" });
    for (const stroke of pad.strokes) {
      context.beginPath();
      [stroke[0], ...stroke].forEach((point) => context.lineTo(...point));
      context.stroke();
    }
    hint.hidden = pad.strokes.length > 0;
    clear.disabled = undo.disabled = !hint.hidden;
    marker.classList.toggle("down", pad.down !== null);
    marker.style.left = `${(100 * pad.at[0]) / canvas.width}%`;
    marker.style.top = `${(100 * pad.at[1]) / canvas.height}%`;
  };
  const move = (point) => {
    pad.at = point;
    if (pad.down !== null) pad.strokes.at(-1).push(point);
    paint();
  };
  const press = (holder, point) => {
    pad.down = holder;
    pad.strokes.push([]);
    move(point);
  };
  const lift = (strokes = pad.strokes) => {
    Object.assign(pad, { strokes, down: null });
    paint();
    setStateValue("drawing", strokes.length ? canvas.toDataURL("image/png").split(",")[1] : null);
  };
  const place = ({ offsetX, offsetY }) => [offsetX, offsetY].map((at) => (at * canvas.width) / canvas.clientWidth);

  canvas.onpointerdown = (event) => {
    if (!event.isPrimary || event.button) return;
    canvas.setPointerCapture(event.pointerId);
    press(event.pointerId, place(event));
  };
  canvas.onpointermove = (event) => {
    if (pad.down === event.pointerId) move(place(event));
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (pad.down === event.pointerId) lift();
  };
  canvas.onkeydown = (event) => {
    const step = ARROWS[event.key];
    if (step) move(pad.at.map((at, axis) => Math.min(Math.max(at + KEY_STEP * step[axis], 0), canvas.width)));
    else if (event.key !== " ") return;
    else if (pad.down === null) press("keyboard", pad.at);
    else lift();
    event.preventDefault();
  };
  clear.onclick = () => lift([]);
  undo.onclick = () => lift(pad.strokes.slice(0, -1));
  paint();
}

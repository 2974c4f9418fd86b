// Draws with Plotly.react, which changes a chart in place: it does not blink, and it keeps its zoom.

const OUT_OF_SIGHT_MILLISECONDS = 600;
const KEEP_THE_AXES = { transition: { duration: 0 }, frame: { duration: 0, redraw: false } };

const withoutPoints = (drawing) => drawing.replaceAll(/"[xy]":\[[^\]]*\]/g, "");

function loadPlotly() {
  window.visionLabPlotly ??= new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = "/vision-lab/plotly.min.js";
    script.onload = () => resolve(window.Plotly);
    script.onerror = (error) => {
      window.visionLabPlotly = null;
      reject(error);
    };
    document.head.append(script);
  });
  return window.visionLabPlotly;
}

// Drawing holds up the page, so it waits for a frame, and a chart that is out of sight until the rest is there.
function itsTurn(plot) {
  return new Promise((resolve) => {
    const afterFrame = () => requestAnimationFrame(() => setTimeout(resolve));
    if (plot.drawing || document.hidden) return resolve();
    const watcher = new IntersectionObserver((sightings) => sightings.at(-1).isIntersecting && afterFrame());
    watcher.observe(plot);
    setTimeout(() => resolve(watcher.disconnect()), OUT_OF_SIGHT_MILLISECONDS);
  });
}

function draw({ data, parentElement, setTriggerValue }) {
  const plot = parentElement.querySelector(".vl-chart");
  if (!data.figure) {
    loadPlotly();
    return;
  }
  const { data: traces, layout } = structuredClone(data.figure);
  plot.style.height = `${layout.height}px`;
  plot.setAttribute("role", "img");
  plot.setAttribute("aria-label", data.alt);
  plot.tell = setTriggerValue;
  plot.newest = data;

  // Each change waits for the last: Plotly throws if a chart is purged while it is being drawn.
  const inTurn = (change) => (plot.turn = Promise.allSettled([plot.turn]).then(loadPlotly).then(change));

  inTurn(async (Plotly) => {
    await itsTurn(plot);
    if (!plot.isConnected || plot.newest !== data) return;
    const theme = (name) => getComputedStyle(plot).getPropertyValue(`--st-${name}`).trim();
    layout.font = { color: theme("text-color"), family: theme("font"), size: 14 };
    layout.hoverlabel = { bgcolor: theme("secondary-background-color"), font: layout.font };
    const drawing = JSON.stringify([data.figure, layout.font]);
    if (drawing === plot.drawing) return;
    const onlyGrows = layout.xaxis?.autorangeoptions && plot.drawing && withoutPoints(drawing) === withoutPoints(plot.drawing);
    plot.drawing = drawing;
    if (onlyGrows && !document.hidden) return Plotly.animate(plot, { data: traces }, KEEP_THE_AXES);
    await Plotly.react(plot, traces, layout, { displayModeBar: false, showTips: false });
    if (plot.resizer) return;
    plot.resizer = new ResizeObserver(() => plot.clientWidth && Plotly.Plots.resize(plot));
    plot.resizer.observe(plot);
    plot.on("plotly_click", ({ points }) => points[0].customdata && plot.tell("picked", points[0].customdata));
    // Plotly also reports a selection, with no lasso, after a click and after it redraws.
    plot.on("plotly_selected", (event) => {
      if (event?.lassoPoints) plot.tell("selected", event.points.map((point) => point.customdata));
    });
  });

  return () =>
    inTurn((Plotly) => {
      plot.resizer?.disconnect();
      Plotly.purge(plot);
      plot.resizer = plot.drawing = null;
    });
}

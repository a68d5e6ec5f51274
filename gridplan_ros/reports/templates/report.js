"use strict";
// Users' text reaches the page only through textContent, and Plotly only through escapeLabel.

const { pictures, queries } = JSON.parse(document.getElementById("data").textContent);
const element = (id) => document.getElementById(id);

// Colours that stay distinct for colour-blind readers. Red is kept for failures.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#000000"];
const SYMBOLS = ["circle-open", "square-open", "diamond-open", "triangle-up-open", "cross-open"];
const FAILURE_COLOUR = "#c0182c";
const THINNEST_LINE = 2; // pixels
const LINE_STEP = 2.5; // each path is this much wider than the one above it, so that all show
const LONGEST_NAME = 32; // characters in a plot; a file's name differs at its end
const MARGIN = 1; // metres round a fitted query
const PLOTS = [
  { key: "time_ms", title: "planning time (ms)" },
  { key: "cost", title: "cost" },
  { key: "clearance", title: "clearance (m)" },
];
const CONFIG = {
  responsive: true,
  displaylogo: false,
  modeBarButtons: [["pan2d", "zoom2d", "zoomIn2d", "zoomOut2d", "toImage"]],
};

const names = [...new Set(queries.flatMap((query) => query.paths.map((path) => path.name)))];
const hidden = new Set();
const isTimed = queries.every((query) => query.at_s !== null);
const placeInTime = (index) => (isTimed ? queries[index].at_s : index + 1);
const colourOf = (name) => COLOURS[names.indexOf(name) % COLOURS.length];
const widthOf = (name) => THINNEST_LINE + LINE_STEP * (names.length - 1 - names.indexOf(name));
const escapeLabel = (text) => text.replace(/[&<>%]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const shortened = (text) => (text.length > LONGEST_NAME ? `…${text.slice(-LONGEST_NAME)}` : text);
const inWords = (value) => (value === null ? "-" : value.toFixed(2));
let selected = 0;

// The map

function pathTrace(path) {
  return {
    x: path.poses.map((pose) => pose[0]),
    y: path.poses.map((pose) => pose[1]),
    name: escapeLabel(shortened(path.name)),
    mode: "lines",
    line: { color: colourOf(path.name), width: widthOf(path.name) },
    hoverinfo: "x+y+name",
  };
}

function endTrace(name, pose, symbol, colour) {
  return {
    x: [pose[0]],
    y: [pose[1]],
    name,
    text: [name],
    mode: "markers+text",
    textposition: "top center",
    textfont: { size: 14, shadow: "0 0 3px white, 0 0 3px white, 0 0 3px white" },
    marker: { symbol, size: 13, color: colour, line: { color: "white", width: 1.5 } },
    hoverinfo: "x+y+name",
  };
}

// The robot's outline at both ends and along a path. A spoke shows where it faces.
function bodyTrace(query, path) {
  const front = Math.max(...query.body.map((corner) => corner[0]));
  const poses = path ? path.outlines : [query.start, query.goal].filter(Boolean);
  const points = poses.flatMap(([x, y, yaw = 0]) => {
    const placed = ([forward, left]) => [
      x + forward * Math.cos(yaw) - left * Math.sin(yaw),
      y + forward * Math.sin(yaw) + left * Math.cos(yaw),
    ];
    const gap = [null, null];
    return [...[...query.body, query.body[0]].map(placed), gap, [x, y], placed([front, 0]), gap];
  });
  return {
    x: points.map((point) => point[0]),
    y: points.map((point) => point[1]),
    name: "body",
    mode: "lines",
    line: { color: "#6b21a8", width: 1 },
    hoverinfo: "skip",
  };
}

function boxOfQuery(query) {
  const places = query.paths.flatMap((path) => [...path.poses, path.nearest, path.blockage]);
  const points = [query.start, query.goal, ...places];
  const known = points.filter((point) => point && point[0] !== null && point[1] !== null);
  if (!known.length) return pictures[query.picture];
  const least = (axis) => known.reduce((a, point) => Math.min(a, point[axis]), Infinity) - MARGIN;
  const most = (axis) => known.reduce((a, point) => Math.max(a, point[axis]), -Infinity) + MARGIN;
  return { left: least(0), bottom: least(1), right: most(0), top: most(1) };
}

// With no box, the view stays where the reader left it.
function drawMap(box) {
  const query = queries[selected];
  const picture = pictures[query.picture];
  const paths = query.paths.filter((path) => path.poses.length && !hidden.has(path.name));
  paths.sort((a, b) => widthOf(b.name) - widthOf(a.name));
  const traces = paths.map(pathTrace);
  const bodyPath = paths.find((path) => path.time_ms !== null) ?? paths[0];
  if (element("body").checked) traces.push(bodyTrace(query, bodyPath));
  if (query.start) traces.push(endTrace("start", query.start, "circle", "#15803d"));
  if (query.goal) traces.push(endTrace("goal", query.goal, "star", "#111111"));
  const { nearest, blockage } = query.paths.find((path) => path.nearest || path.blockage) ?? {};
  if (nearest) traces.push(endTrace("nearest", nearest, "diamond", "#b45309"));
  if (blockage) traces.push(endTrace("blockage", blockage, "x", FAILURE_COLOUR));
  const view = element("map").layout;
  const xRange = box ? [box.left, box.right] : [...view.xaxis.range];
  const yRange = box ? [box.bottom, box.top] : [...view.yaxis.range];
  const axis = { zeroline: false, ticks: "outside", gridcolor: "rgba(0, 0, 0, 0.06)" };
  const layout = {
    xaxis: { ...axis, title: { text: "x (m)" }, range: xRange },
    yaxis: { ...axis, title: { text: "y (m)" }, range: yRange, scaleanchor: "x" },
    images: [{
      source: picture.uri,
      xref: "x",
      yref: "y",
      x: picture.left,
      y: picture.top,
      sizex: picture.right - picture.left,
      sizey: picture.top - picture.bottom,
      sizing: "stretch",
      layer: "below",
    }],
    dragmode: "pan",
    showlegend: false,
    plot_bgcolor: "#e8edf2",
    hoverlabel: { namelength: -1 },
    margin: { l: 55, r: 10, t: 10, b: 45 },
  };
  Plotly.react("map", traces, layout, { ...CONFIG, scrollZoom: true });
}

// The plots, which share the timeline as their x axis

function seriesTrace(name, plot, row) {
  const paths = queries.map((query) => query.paths.find((path) => path.name === name));
  return {
    x: queries.map((_, index) => placeInTime(index)),
    y: paths.map((path) => path?.[plot.key] ?? null),
    customdata: queries.map((_, index) => index),
    yaxis: `y${row + 1}`,
    name: escapeLabel(shortened(name)),
    text: queries.map((query) => escapeLabel(query.label)),
    showlegend: row === 0,
    mode: "markers",
    marker: { color: colourOf(name), symbol: SYMBOLS[names.indexOf(name) % SYMBOLS.length], size: 8 },
  };
}

function failureTrace() {
  const failures = [...queries.keys()].filter((index) => queries[index].failed);
  return {
    x: failures.map(placeInTime),
    y: failures.map(() => 0),
    customdata: failures,
    name: "failed",
    mode: "markers",
    marker: { color: FAILURE_COLOUR, symbol: "x", size: 11 },
    cliponaxis: false,
    text: failures.map((index) => escapeLabel(queries[index].label)),
    hoverinfo: "text+name",
  };
}

function cursor() {
  const x = placeInTime(selected);
  const line = { color: "#888888", width: 1, dash: "dot" };
  return [{ type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line }];
}

function drawPlots() {
  const shown = names.filter((name) => !hidden.has(name));
  const traces = PLOTS.flatMap((plot, row) => shown.map((name) => seriesTrace(name, plot, row)));
  const layout = {
    grid: { rows: PLOTS.length, columns: 1, pattern: "coupled" },
    xaxis: { title: { text: isTimed ? "seconds into the bag" : "queries, in order" }, zeroline: false },
    shapes: cursor(),
    showlegend: true,
    legend: { orientation: "h", y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    hovermode: "closest",
    hoverlabel: { namelength: -1 },
    uirevision: "kept",
    margin: { l: 65, r: 10, t: 25, b: 45 },
  };
  PLOTS.forEach((plot, row) => {
    layout[`yaxis${row ? row + 1 : ""}`] = { title: { text: plot.title }, rangemode: "tozero" };
  });
  return Plotly.react("plots", [...traces, failureTrace()], layout, CONFIG);
}

// The list of queries, and the table of the selected one's paths

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function resultOf(path) {
  if (path.error) return path.error;
  if (!path.success) return "no path";
  if (path.drivable === false) return "not drivable by this vehicle";
  return path.safe ? "safe" : "not safe for this robot on this map";
}

function listPaths() {
  element("paths").replaceChildren();
  for (const path of queries[selected].paths) {
    const row = add(element("paths"), "tr");
    const label = add(add(row, "td", { className: "long" }), "label");
    const box = add(label, "input", { type: "checkbox", checked: !hidden.has(path.name) });
    box.onchange = () => {
      if (box.checked) hidden.delete(path.name);
      else hidden.add(path.name);
      drawMap();
      drawPlots();
    };
    const swatch = add(label, "span", { className: "swatch" });
    swatch.style.borderTop = `${widthOf(path.name)}px solid ${colourOf(path.name)}`;
    label.append(path.name);
    for (const key of ["length", "cost", "clearance", "time_ms"]) {
      add(row, "td", { textContent: inWords(path[key]) });
    }
    add(row, "td", { textContent: resultOf(path), className: path.error ? "long failed" : "long" });
  }
}

function listQueries() {
  const order = [...queries.keys()].sort((a, b) => queries[b].failed - queries[a].failed);
  const buttons = [];
  for (const index of order) {
    const { label, paths } = queries[index];
    const cause = paths.find((path) => path.error)?.error.split(":")[0];
    buttons[index] = add(element("queries"), "button", {
      textContent: cause ? `${label}: ${cause}` : label,
      className: cause ? "failed" : "",
      onclick: () => select(index, boxOfQuery(queries[index])),
    });
  }
  const failures = queries.filter((query) => query.failed).length;
  element("counts").textContent = `${failures} of ${queries.length} queries failed.`;
  return buttons;
}

function select(index, box) {
  buttons[selected].removeAttribute("aria-current");
  selected = index;
  buttons[index].setAttribute("aria-current", "true");
  const list = element("queries");
  const offset = buttons[index].offsetTop - list.scrollTop;
  if (offset < 0 || offset > list.clientHeight - buttons[index].offsetHeight) {
    list.scrollTop += offset;
  }
  element("caption").textContent = queries[index].label;
  element("old-map").hidden = queries[index].is_current;
  element("timeline").value = index;
  listPaths();
  drawMap(box);
  Plotly.relayout("plots", { shapes: cursor() });
}

const buttons = listQueries();
const wholeMap = (index) => pictures[queries[index].picture];
element("timeline").max = queries.length - 1;
element("timeline").oninput = (event) => {
  const index = Number(event.target.value);
  const [before, after] = [wholeMap(selected), wholeMap(index)];
  const isSameArea = ["left", "bottom", "right", "top"].every((side) => before[side] === after[side]);
  select(index, isSameArea ? undefined : after);
};
element("body").onchange = () => drawMap();
element("fit-query").onclick = () => drawMap(boxOfQuery(queries[selected]));
element("fit-map").onclick = () => drawMap(wholeMap(selected));
drawPlots().then((plots) => {
  plots.on("plotly_click", ({ points }) => {
    select(points[0].customdata, boxOfQuery(queries[points[0].customdata]));
    element("caption").scrollIntoView({ block: "nearest", behavior: "smooth" });
  });
  const first = Math.max(0, queries.findIndex((query) => query.failed));
  select(first, wholeMap(first));
});

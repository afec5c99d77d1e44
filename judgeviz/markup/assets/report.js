// What the dashboard's theme gives every chart.
const axis = { automargin: true, zeroline: false, gridcolor: "#e6e8ec" };
const waiting = [...document.querySelectorAll(".plot")];

function drawNext() {
  const plot = waiting.shift();
  const { data, layout } = JSON.parse(plot.nextElementSibling.textContent);
  const { fontFamily, color } = getComputedStyle(document.body);
  layout.font = { ...layout.font, family: fontFamily, color };
  layout.template = { layout: { xaxis: { ...axis, showgrid: false }, yaxis: axis } };
  Plotly.newPlot(plot, data, layout, { displayModeBar: false });
}

// One chart at a time, so that the first page can be read while the appendix is drawn.
(function drawInTurn() {
  if (!waiting.length) return;
  setTimeout(drawInTurn);
  drawNext();
})();
addEventListener("beforeprint", () => {
  while (waiting.length) drawNext();
});

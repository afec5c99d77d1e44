// What the dashboard's theme gives every chart.
const axis = { automargin: true, zeroline: false, gridcolor: "#e6e8ec" };
for (const plot of document.querySelectorAll(".plot")) {
  const { data, layout } = JSON.parse(plot.nextElementSibling.textContent);
  const { fontFamily, color } = getComputedStyle(document.body);
  layout.font = { ...layout.font, family: fontFamily, color };
  layout.template = { layout: { xaxis: { ...axis, showgrid: false }, yaxis: axis } };
  Plotly.newPlot(plot, data, layout, { displayModeBar: false });
}

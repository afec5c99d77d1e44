// Assigned, not added, so that running this again leaves one handler.
document.onclick = (event) => {
  const button = event.target.closest("button[data-image]");
  if (!button) return;
  const { image: filename, figure } = button.dataset;
  const frame = button.closest('figure, [class*="st-key-jv_chart_"]');
  const plot = figure ? JSON.parse(figure) : frame.querySelector(".js-plotly-plot");
  const [width, height] = figure ? [1300, plot.layout.height] : [plot.clientWidth, plot.clientHeight];
  Plotly.downloadImage(plot, { format: "png", filename, width, height, scale: 2 });
};

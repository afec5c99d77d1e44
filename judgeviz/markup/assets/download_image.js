// Assigned, not added, so that running this again leaves one handler.
document.onclick = (event) => {
  const button = event.target.closest("button[data-image]");
  if (!button) return;
  const frame = button.closest('figure, [class*="st-key-jv_chart_"]');
  const plot = frame.querySelector(".js-plotly-plot");
  const size = { width: plot.clientWidth, height: plot.clientHeight, scale: 2 };
  Plotly.downloadImage(plot, { format: "png", filename: button.dataset.image, ...size });
};

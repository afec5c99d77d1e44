// A long item scrolls by the keys, wherever the focus is. Any other slide starts at its top.
document.onkeydown = ({ key }) => {
  const slide = document.querySelector(".st-key-slide");
  const step = { ArrowDown: 1, ArrowUp: -1 }[key];
  if (step) slide?.scrollBy({ top: 0.6 * step * slide.clientHeight, behavior: "smooth" });
  else if (/Left|Right|Page/.test(key)) slide?.scrollTo({ top: 0 });
};

// Hands a click on any element with `data-click` to the page, with no reload.
export default function ({ setTriggerValue }) {
  const report = (event) => {
    const target = event.target.closest("[data-click]");
    if (target) setTriggerValue("clicked", target.dataset.click);
  };
  document.addEventListener("click", report);
  return () => document.removeEventListener("click", report);
}

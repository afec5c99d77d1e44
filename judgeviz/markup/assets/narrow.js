// Tells the page when the window is as narrow as a phone's.
export default function ({ data, setStateValue }) {
  const query = matchMedia("(max-width: 700px)");
  const report = () => query.matches !== data && setStateValue("narrow", query.matches);
  report();
  query.addEventListener("change", report);
  return () => query.removeEventListener("change", report);
}

// Run for each new item. It opens at its top, with the Markdown switch as the rater left it.
{
  const main = document.querySelector('[data-testid="stMain"]');
  const typing = () => document.activeElement.matches("input, textarea");
  const focusItem = () => main.querySelector("[data-place]")?.focus({ preventScroll: true });
  main.scrollTo({ top: 0 });
  if (!typing()) focusItem(); // So that the arrow keys scroll it.
  for (const box of main.querySelectorAll(".switch input")) box.checked = !!window.formatsMarkdown;

  // Rating keys do nothing while a box has the focus, so each box gives it back.
  main.onchange = ({ target }) => {
    if (!target.matches(".switch input")) return;
    window.formatsMarkdown = target.checked;
    focusItem();
  };
  document.body.onkeydown = (event) => {
    const note = main.querySelector(".st-key-jv_note input");
    if (event.target === note && ["Enter", "Escape"].includes(event.key)) {
      focusItem();
    } else if (note && event.key === "n" && !typing() && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      note.focus();
    }
  };
}

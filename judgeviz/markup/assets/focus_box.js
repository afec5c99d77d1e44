// A rater works by keyboard, so a box that has just appeared takes the focus.
for (const delay of [0, 50, 200, 600]) {
  setTimeout(() => {
    const box = document.querySelector('[class*="st-key-focused"] input:not([data-seen])');
    if (box) {
      box.dataset.seen = "yes";
      box.focus();
    }
  }, delay);
}

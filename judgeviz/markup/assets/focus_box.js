// A rater works by keyboard, so a box that has just appeared takes the focus. It may load late.
{
  const until = Date.now() + 10000;
  const timer = setInterval(() => {
    const box = document.querySelector('[class*="st-key-focused"] input:not([data-seen])');
    box?.focus();
    const focused = box && document.activeElement === box;
    if (focused) box.dataset.seen = "yes";
    if (focused || Date.now() > until) clearInterval(timer);
  }, 20);
}

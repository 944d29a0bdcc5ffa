// A folded section opens when a link points at it, and while the page is printed.
function unfoldTarget() {
  const target = document.getElementById(location.hash.slice(1)), section = target?.closest("details");
  if (section) {
    section.open = true;
    target.scrollIntoView();
  }
}
addEventListener("hashchange", unfoldTarget);
addEventListener("DOMContentLoaded", unfoldTarget);
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  folded.forEach(section => section.open = true);
  addEventListener("afterprint", () => folded.forEach(section => section.open = false), {once: true});
});

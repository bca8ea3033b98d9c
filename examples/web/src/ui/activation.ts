// Ignores the second click of a double click and the auto-repeat of Enter, on every button and link.
// Disabling the first button is not enough: by then the next row may have the pointer or the focus.
export function ignoreRepeatedActivation() {
  function cancelActivation(event: Event) {
    if (!(event.target as Element).closest('button, a')) return;
    event.preventDefault();
    event.stopPropagation();
  }
  addEventListener('click', (event) => event.detail > 1 && cancelActivation(event), true);
  addEventListener('keydown', (event) => event.key === 'Enter' && event.repeat && cancelActivation(event), true);
}

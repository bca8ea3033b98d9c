const listControls = (section: Element | null) => [
  ...(section?.querySelectorAll<HTMLElement>('a[href], button, input') ?? []),
];

// A browser moves the focus to <body> when the focused element is removed. This moves it to the control
// that now has the same index in that section, such as the next row's button, or else to <main>.
export function restoreLostFocus() {
  let lastFocus: { element: HTMLElement; section: Element | null; index: number } | undefined;

  addEventListener('focusin', (event) => {
    const element = event.target as HTMLElement;
    const section = element.closest('section');
    lastFocus = { element, section, index: listControls(section).indexOf(element) };
  });

  new MutationObserver(() => {
    if (!lastFocus || lastFocus.element.isConnected || document.activeElement !== document.body) return;
    const controls = lastFocus.section?.isConnected ? listControls(lastFocus.section) : [];
    (controls[lastFocus.index] ?? controls.at(-1) ?? document.querySelector('main'))?.focus({ preventScroll: true });
  }).observe(document.body, { childList: true, subtree: true });
}

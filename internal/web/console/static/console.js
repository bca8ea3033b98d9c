// Enhances the console's pages, all of which also work without JavaScript.
//
//   <form method="get" data-live-search="ID">  On input, loads the form's URL and replaces the children of the element
//                                              with that id. Its descendant with data-announce is read to screen readers.
//   <button data-copy="ID" hidden>             Copies the text of the element with that id.
//   <form method="post">                       Ignores a second submission while the first is loading.

const debounceMs = 80;
const announcer = document.getElementById('announcer');

function enableLiveSearch(form) {
  const results = document.getElementById(form.dataset.liveSearch);
  let controller;
  let timer;

  async function loadResults(signal) {
    const url = new URL(form.getAttribute('action') ?? '', location.href);
    url.search = new URLSearchParams(new FormData(form));
    url.hash = '';
    let nodes;
    try {
      const response = await fetch(url, { signal });
      const page = new DOMParser().parseFromString(await response.text(), 'text/html');
      if (signal.aborted) return;
      if (response.redirected) return location.assign(response.url); // The session has ended.
      nodes = page.getElementById(results.id)?.childNodes ?? [createErrorNotice(page.querySelector('[role=alert]')?.textContent)];
      history.replaceState(null, '', url);
    } catch {
      if (signal.aborted) return;
      nodes = [createErrorNotice()];
    }
    results.replaceChildren(...nodes);
    results.removeAttribute('aria-busy');
    announcer.textContent = results.querySelector('[data-announce], .empty strong')?.textContent ?? '';
  }

  // The previous request is aborted at once, so its response cannot replace the results of a later input.
  function scheduleSearch(delayMs) {
    controller?.abort();
    controller = new AbortController();
    clearTimeout(timer);
    timer = setTimeout(loadResults, delayMs, controller.signal);
    results.setAttribute('aria-busy', 'true');
  }

  form.addEventListener('input', () => scheduleSearch(debounceMs));
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    scheduleSearch(0);
  });
}

function createErrorNotice(message = 'The server did not respond. Press Enter to search again.') {
  return Object.assign(document.createElement('p'), { className: 'notice danger', role: 'alert', textContent: message });
}

function enableCopy(button) {
  button.hidden = !navigator.clipboard; // It requires HTTPS or localhost.
  button.addEventListener('click', async () => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copy).textContent);
    button.textContent = announcer.textContent = 'Copied';
  });
}

// The server applies a form once in any case, but only its first response can contain a new secret.
function preventDoubleSubmit(event) {
  const form = event.target;
  if (form.getAttribute('method') !== 'post') return;
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = 'true';
}

function resetBusyForms() {
  for (const form of document.forms) form.ariaBusy = null;
}

document.querySelectorAll('form[data-live-search]').forEach(enableLiveSearch);
document.querySelectorAll('button[data-copy]').forEach(enableCopy);
document.addEventListener('submit', preventDoubleSubmit);
window.addEventListener('pageshow', resetBusyForms);
window.navigation?.addEventListener('navigateerror', resetBusyForms); // The operator stopped the navigation.

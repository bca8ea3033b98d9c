// Loads the libraries that page.html preloads, then renders GraphiQL or the load error.

import { createTour } from './tour.js';

function loadLibrary({ as, href, integrity }) {
  const element =
    as === 'style'
      ? Object.assign(document.createElement('link'), { rel: 'stylesheet', href })
      : Object.assign(document.createElement('script'), { src: href, async: false });
  return new Promise((onload, reject) => {
    const onerror = () => reject(new Error(`${href} is unreachable or fails its integrity check`));
    document.head.append(Object.assign(element, { integrity, crossOrigin: 'anonymous', onload, onerror }));
  });
}

// Calls onResult(request, data) for each query or mutation whose response has data.
function createFetcher(onResult) {
  const url = new URL('graphql', location.href).href;
  let headers;
  const fetcher = GraphiQL.createFetcher({
    url,
    enableIncrementalDelivery: false,
    wsClient: graphqlWs.createClient({ url: url.replace(/^http/, 'ws'), connectionParams: () => headers }),
  });
  return async (request, options) => {
    headers = options?.headers;
    const result = await fetcher(request, options);
    if (result?.data) onResult(request, result.data);
    return result;
  };
}

try {
  await Promise.all([...document.querySelectorAll('link[rel=preload]')].map(loadLibrary));
  const tour = createTour(JSON.parse(document.getElementById('tabs').textContent));
  const props = { fetcher: createFetcher(tour.fillVariables), defaultTabs: tour.defaultTabs, defaultEditorToolsVisibility: 'variables' };
  // GraphiQL renders only its own slots, so the tour's component is a child of the logo.
  const logo = React.createElement(GraphiQL.Logo, null, 'Foyer', React.createElement(tour.TabController));
  ReactDOM.createRoot(document.getElementById('graphiql')).render(React.createElement(GraphiQL, props, logo));
} catch (error) {
  const status = document.getElementById('status');
  status.textContent = 'GraphiQL could not be loaded';
  status.after(Object.assign(document.createElement('p'), { textContent: `${error.message}.` }));
}

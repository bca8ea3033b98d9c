// Adapts GraphiQL to the tour: tab titles, header templates, and ids passed from one operation to the next.

const parseTitle = (source) => source?.match(/^# (\d+\. .+)/)?.[1];
const parseHeaders = (source) => source?.match(/^# Headers: (.*)$/m)?.[1];
const listOperations = (source) => GraphiQL.GraphQL.parse(source).definitions.filter(({ operation }) => operation);
const listVariables = ({ variableDefinitions }) => variableDefinitions.map(({ variable }) => variable.name.value);

// Returns the first value under key at any depth of data.
function findField(data, key) {
  if (data === null || typeof data !== 'object') return undefined;
  return data[key] ?? Object.values(data).map((child) => findField(child, key)).find((value) => value !== undefined);
}

// sources contains the GraphQL document of each tab. Call this once GraphiQL is loaded.
export function createTour(sources) {
  const { print } = GraphiQL.GraphQL;
  const tourOperations = new Set(sources.flatMap(listOperations).map((operation) => print(operation)));
  const isTourOperation = (operation) => tourOperations.has(print(operation));
  let editorContext;

  // Copies fields of a tour operation's result into the Variables pane, for the variables of the same name that only
  // unedited tour operations declare. Requests are never altered, so the pane shows every variable that is sent.
  function fillVariables(request, data) {
    if (editorContext?.queryEditor?.getValue() !== request.query) return; // introspection, or the user has switched tabs
    const operations = listOperations(request.query);
    if (!operations.some((operation) => operation.name?.value === request.operationName && isTourOperation(operation))) return;

    const userVariables = operations.filter((operation) => !isTourOperation(operation)).flatMap(listVariables);
    const entries = operations.flatMap(listVariables)
      .filter((name) => !userVariables.includes(name))
      .map((name) => [name, findField(data, name)])
      .filter(([, value]) => value !== undefined);
    if (entries.length === 0) return;
    const variables = JSON.stringify({ ...request.variables, ...Object.fromEntries(entries) }, null, 2);
    editorContext.variableEditor.setValue(variables);
    editorContext.updateActiveTabValues({ variables });
  }

  // Renders nothing, and must be a descendant of GraphiQL.
  function TabController() {
    const context = GraphiQL.React.useEditorContext();
    const { tabs, activeTabIndex, headerEditor } = context;
    const activeTitle = parseTitle(tabs[activeTabIndex].query);

    // GraphiQL titles a tab by the last operation run, and has no option for another title.
    React.useLayoutEffect(() => {
      editorContext = context;
      for (const [index, { query, title }] of tabs.entries()) {
        const button = document.getElementById(`graphiql-session-tab-${index}`);
        const label = parseTitle(query) ?? title;
        if (button && button.textContent !== label) Object.assign(button, { textContent: label, title: label });
      }
    });

    // GraphiQL does not store headers, so a tab's template is restored whenever the tab opens without any.
    React.useEffect(() => {
      const template = parseHeaders(sources.find((source) => parseTitle(source) === activeTitle));
      if (template && headerEditor?.getValue() === '') headerEditor.setValue(template);
    }, [activeTitle, headerEditor]);
    return null;
  }

  return { defaultTabs: sources.map((query) => ({ query })), fillVariables, TabController };
}

import { useQuery, useReactiveVar, useSubscription } from '@apollo/client/react';
import { Friends } from './account/Friends';
import { Security } from './account/Security';
import { SignIn } from './account/SignIn';
import { isRetryingVar, resetSession } from './client';
import { graphql } from './gql';
import { toggleLanguage, useMessages } from './i18n';
import { POLL_INTERVAL_MS, refreshData } from './refresh';
import { executeMutation } from './requests';
import { buildHref, navigateTo, useRoute } from './route';
import { ActionButton, ErrorScope } from './ui/actions';
import { ME, type Me } from './viewer';
import { clearDrafts } from './workspace/drafts';
import { Workspace } from './workspace/Workspace';

const LOGOUT = graphql(`mutation Logout { result: logout { errors { ...ErrorFields } } }`);
const HISTORY_CHANGED = graphql(`subscription HistoryChanged { historyChanged { kind } }`);

async function logOut() {
  await executeMutation(LOGOUT, {});
  clearDrafts();
  resetSession();
  navigateTo({});
}

export function App() {
  const messages = useMessages();
  const isRetrying = useReactiveVar(isRetryingVar);
  const { data, error } = useQuery(ME, { pollInterval: POLL_INTERVAL_MS });
  const me = data?.me;

  return (
    <>
      {isRetrying && (
        <p role="alert" className="banner">
          {messages.reconnecting}
        </p>
      )}
      <ErrorScope queryError={error}>
        <header>
          <h1>Foyer</h1>
          {me && <Navigation />}
          <div className="session">
            {me && <span>{me.displayName ?? me.username}</span>}
            <button onClick={toggleLanguage}>{messages.otherLanguage}</button>
            {me && <ActionButton action={logOut}>{messages.signOut}</ActionButton>}
          </div>
        </header>
      </ErrorScope>
      <main tabIndex={-1}>
        {/* Only a null `me` means that the user is signed out. An error does not. */}
        {me === null && <SignIn />}
        {me && <CurrentPage key={me.id} me={me} />}
      </main>
    </>
  );
}

function Navigation() {
  const messages = useMessages();
  const { page } = useRoute();
  const currentPage = page === 'friends' || page === 'security' ? page : 'workspace';
  return (
    <nav>
      {(['workspace', 'friends', 'security'] as const).map((name) => (
        <a key={name} href={buildHref(name === 'workspace' ? {} : { page: name })} aria-current={name === currentPage}>
          {messages[name]}
        </a>
      ))}
    </nav>
  );
}

function CurrentPage({ me }: { me: Me }) {
  const { page } = useRoute();
  // Active on every page, because the socket also keeps the user online and reports a revoked session.
  useSubscription(HISTORY_CHANGED, { ignoreResults: true, onData: refreshData });

  if (page === 'friends') return <Friends />;
  if (page === 'security') return <Security me={me} />;
  return <Workspace me={me} />;
}

import { useMessages } from '../i18n';
import { buildHref, navigateTo, useRoute } from '../route';
import type { Me } from '../viewer';
import { Documents } from './Documents';
import { Editor } from './Editor';
import { Members } from './Members';
import { NewTeam } from './NewTeam';
import { Recent } from './Recent';
import { Search } from './Search';

export function Workspace({ me }: { me: Me }) {
  const messages = useMessages();
  const { page, teamId, documentId } = useRoute();
  const teams = (me.teams ?? []).toSorted((a, b) => (a.name ?? a.id).localeCompare(b.name ?? b.id));
  const team = teams.find(({ id }) => id === teamId) ?? teams[0];
  if (!team || page === 'newTeam') return <NewTeam />;

  return (
    <div className="columns">
      <Search teams={teams} />
      <div className="teams">
        <select
          aria-label={messages.team}
          value={team.id}
          onChange={(event) => navigateTo({ teamId: event.target.value })}
        >
          {teams.map(({ id, name }) => (
            <option key={id} value={id}>
              {name ?? id}
            </option>
          ))}
        </select>
        <a href={buildHref({ page: 'newTeam' })}>{messages.newTeam}</a>
      </div>
      <div className="stack">
        {teamId && documentId ? (
          <Editor key={documentId} accountId={me.id} teamId={teamId} documentId={documentId} />
        ) : (
          <Documents key={team.id} teamId={team.id} />
        )}
        <Recent />
      </div>
      <Members key={team.id} team={team} myId={me.id} />
    </div>
  );
}

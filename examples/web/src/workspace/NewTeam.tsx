import { buildTeamPath, callBackend } from '../backend';
import { useMessages } from '../i18n';
import { queryOnce } from '../requests';
import { navigateTo } from '../route';
import { ActionForm, type GetField } from '../ui/actions';
import { Card } from '../ui/Card';
import { Field } from '../ui/fields';
import { ME } from '../viewer';
import { useCreationId } from './useCreationId';

export function NewTeam() {
  const messages = useMessages();
  const getTeamId = useCreationId();

  async function createTeam(getField: GetField) {
    const teamId = getTeamId(getField('name'));
    await callBackend('PUT', buildTeamPath(teamId), { name: getField('name') });
    await queryOnce(ME, {}); // The workspace shows only a team that is in `me.teams`.
    navigateTo({ teamId });
  }

  return (
    <div className="narrow">
      <Card title={messages.newTeam}>
        <p className="hint">{messages.newTeamHint}</p>
        <ActionForm action={createTeam} submitLabel={messages.create}>
          <Field label={messages.teamName} name="name" autoComplete="off" maxLength={256} autoFocus />
        </ActionForm>
      </Card>
    </div>
  );
}

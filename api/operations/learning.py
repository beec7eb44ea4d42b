"""Having a model learn a project's lessons: who answers, and with whose consent."""

from collections import Counter
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec

from yesterlog.api.home import Home
from yesterlog.api.models import SERVER, Choice, consent, open_model, set_consent
from yesterlog.api.operations.sessions import sessions
from yesterlog.events.errors import InvalidInput, YesterlogError
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.learning.lessons.results import Backlog, Learned
from yesterlog.processors.progress import Progress, no_progress

if TYPE_CHECKING:
    from yesterlog.processors.llm.model import LanguageModel


class LearningPlan(msgspec.Struct, frozen=True):
    project: str
    backlog: Backlog
    recipient: str
    """Who would be sent it, in words. Empty when nothing is left."""


def learn_plan(
    home: Home, *, project: ProjectRef = None, client: str | None = None, command: str | None = None
) -> LearningPlan:
    """What `learn` would send, and to whom."""
    key, given = home.projects.key(project), _given(client, command)
    backlog = home.learner.backlog(key)
    if not backlog.turns:
        return LearningPlan(key, backlog, "")
    choice = given or _default(home, key)
    _model(home, choice)
    return LearningPlan(key, backlog, choice.describe(home.settings))


def learn(
    home: Home,
    *,
    project: ProjectRef = None,
    client: str | None = None,
    command: str | None = None,
    progress: Progress = no_progress,
) -> Learned:
    """Send the project's unread turns to a model, and store the lessons that it finds.

    `client` is a coding client's name, or `server`; `command` reads a prompt and prints a reply.
    The default is the configured server, or else the client that the project uses most.
    The daily cap counts this, and does not stop it. After a failure, the next call goes on.
    """
    from yesterlog.processors.learning.lessons.asking import ask_until_done, run_lock
    from yesterlog.processors.learning.lessons.reply import BadReply
    from yesterlog.processors.llm.model import Unavailable

    key, given, learned = home.projects.key(project), _given(client, command), Learned()
    with run_lock(home.log) as ours:
        if not ours:
            raise YesterlogError("another run is learning in this home; try again when it is done")
        if not (turns := home.learner.backlog(key).turns):
            return learned
        model = _model(home, given or _default(home, key))
        home.extraction.extract()  # so that the model is shown what the rules have found
        progress("Learning", 0, turns)
        try:
            for more in ask_until_done(home.learner, model, key, "all"):
                learned += more
                progress("Learning", max(turns - home.learner.backlog(key).turns, 0), turns)
        except (Unavailable, BadReply) as error:
            left = home.learner.backlog(key).turns
            cause = home.recorder.admission.clean_text(str(error))
            raise YesterlogError(
                f"{model.name} gave no usable reply: {cause}"
                f"\nNothing is lost. Turns read: {max(turns - left, 0):,}; left: {left:,}."
                " `yesterlog learn` goes on from there."
            ) from error
    return _as_they_stand(home, learned)


def learn_unattended(
    home: Home,
    on: bool | None = None,
    *,
    client: str | None = None,
    command: str | None = None,
) -> str | None:
    """Give or withdraw consent to learn after sessions end; say who then answers, if anyone."""
    if on:
        choice = _given(client, command) or _default(home, None)
        if home.settings.model and choice.client != SERVER:
            raise InvalidInput("the server under `[model]` in the settings learns unattended")
        _model(home, choice)
        set_consent(home.log, home.clock, None if choice.client == SERVER else choice)
    elif on is not None:
        set_consent(home.log, home.clock, None)
    found = Choice(SERVER) if home.settings.model else consent(home.log)
    return found.describe(home.settings) if found else None


def default_learner(home: Home) -> str | None:
    """Who would answer if nobody were named."""
    with suppress(YesterlogError):
        return _default(home, None).describe(home.settings)
    return None


def _given(client: str | None, command: str | None) -> Choice | None:
    if client is not None and command is not None:
        raise InvalidInput("give a client or a command, not both")
    if client is not None:
        return Choice.of_client(client)
    return None if command is None else Choice.of_command(command)


def _default(home: Home, project: str | None) -> Choice:
    """History goes by preference to the client that has seen it already."""
    import shutil

    from yesterlog.api.clients.registry import CLIENTS

    if choice := Choice(SERVER) if home.settings.model else consent(home.log):
        return choice
    usable = [each.name for each in CLIENTS if each.answers and shutil.which(each.answers[0])]
    if not usable:
        programs = ", ".join(each.answers[0] for each in CLIENTS if each.answers)
        raise YesterlogError(
            f"found no model to ask: none of {programs} is on the PATH. Name a command with"
            " --command, set up `[model]`, or let any agent answer `yesterlog learn --batch`."
        )
    recent = sessions(home, project=project, all_projects=project is None, limit=100)
    uses = Counter(session.agent for session in recent)
    return Choice(max(usable, key=lambda name: uses[name]))


def _model(home: Home, choice: Choice) -> "LanguageModel":
    model = open_model(choice, home.settings, home.log, home.clock, attended=True)
    if problem := model.problem():
        raise YesterlogError(f"cannot ask {model.name}: {problem}")
    return model


def _as_they_stand(home: Home, learned: Learned) -> Learned:
    """A later batch may have repeated, confirmed or replaced what an earlier one taught."""
    now = home.learner.tally(learned.memories)
    return msgspec.structs.replace(
        learned, kept=now.kept, suggested=now.suggested, memories=now.memories
    )

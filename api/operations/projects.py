"""Showing, making and undoing the links between project keys."""

from yesterlog.api.home import Home
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.model import PERSONAL
from yesterlog.events.repository.links import Links, ProjectLink
from yesterlog.events.repository.projects import ProjectRef


def project_links(home: Home, *, project: ProjectRef = None) -> list[ProjectLink]:
    """The links that make several keys one project; only a project's, if one is given."""
    links = Links(home.log).live
    if project is None:
        return links
    scope = home.projects.scope(project)
    return [link for link in links if link.project in scope]


def link_projects(
    home: Home, other: ProjectRef, *, project: ProjectRef = None
) -> list[ProjectLink]:
    """Make `other` and the project one project, and return its links."""
    key, earlier = home.projects.claim(project), home.projects.key(other)
    if key == earlier or PERSONAL in (key, earlier):
        raise InvalidInput("give two different projects; personal memories cannot be linked")
    if home.log.projects().keys().isdisjoint(home.projects.linked({earlier})):
        raise NotFound(f"nothing is recorded for {earlier}")
    home.projects.link(key, earlier)
    return project_links(home, project=key)


def unlink_project(
    home: Home, other: ProjectRef = None, *, project: ProjectRef = None
) -> list[ProjectLink]:
    """Undo the links of the project's key, or only that to `other`, and return them.

    Each event stays under the key that it was written with.
    """
    key = home.projects.claim(project)
    ends = {key} if other is None else {key, home.projects.key(other)}
    links = [link for link in Links(home.log).live if ends <= {link.project, link.earlier}]
    if not links:
        raise NotFound(
            f"no link joins {' and '.join(sorted(ends))}; `yesterlog projects` lists them"
        )
    home.projects.unlink(links)
    return links

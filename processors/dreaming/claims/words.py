"""What the comparison of notes knows about English words."""

from yesterlog.projections.ledger.claim_keys import stem


def stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


def spellings(words: str) -> frozenset[str]:
    """For grammar words, which are matched as written."""
    return frozenset(words.split())


# Verbs that say where something is: it is in one such place at a time.
PLACING = stems("live store keep hold host locate reside sit save put go belong persist define")
# Verbs that only link a subject to its value, so that one can stand for another.
LINKING = PLACING | stems(
    """be use run happen occur set get have do serve power handle provide back base listen manage
    stay remain become make default schedule configure pin equal find come choose pick adopt decide
    settle standardize standardise prefer want stick turn follow rely"""
)
# Verbs that announce a new value.
CHANGING = stems(
    """move migrate switch change increase decrease raise lower reduce bump upgrade downgrade update
    rename relocate extend shorten cut double halve reschedule postpone swap convert rewrite
    rewrote rewritten revert transfer hand reassign grow grew grown shrink shrank shrunk scale
    tighten relax shift slip replace supersede"""
)
RESIZING = stems("resize reshard repartition rescale reconfigure adjust expand trim boost tune")
REMOVING = stems(
    """drop remove retire ditch abandon decommission discontinue sunset scrap cancel quit stop
    deprecate uninstall unpin lift"""
)
ABANDONING = REMOVING | stems("use avoid go run rely")
USING = stems("need depend install handle test")
REQUIRING = stems("need use pin")
ENDING = stems("remove retire decommission discontinue cancel scrap")
SOURCING = stems("come get load read serve fetch release branch build deploy run install generate")
CHOOSING = stems("use follow prefer ask contact ping choose pick adopt")
# Verbs that say little more than "goes": "errors are sent to X", "errors go to Y".
CARRYING = stems(
    """send write ship push report track route upload deploy deliver go log load fetch pull
    serve forward"""
)
# Of those, the ones that as often name a market: "orders are shipped to Peru".
REACHING = stems("ship deliver")
# Verbs whose quantity is the subject's own: "the trial lasts 14 days", "the trial is 14 days".
LASTING = stems("last expire start end price retain")
# By the role of the value, the verbs that have one such value at a time.
SINGLE_VALUED = {
    "object": stems("target name call title price"),
    "to": stems("set default point assign pin"),
    "in": stems(
        """be run happen train pass write license meet deploy track manage base charge bill estimate
        measure"""
    ),
    "as": stems("run encode serialize format"),
    "from": stems("serve release branch"),
    "with": stems(
        """start prefix build lint format deploy manage hash encrypt sign compile bundle compress
        generate render package schedule send provision"""
    ),
    "by": stems("serve power provide handle manage host sort identify partition shard"),
}
# Verbs whose subject is the value: the object has one of them at a time.
EXCLUSIVE_ROLES = stems("own lead head chair")
# The same, when the note says that it has changed.
HANDED_ROLES = stems("maintain manage handle power terminate approve schedule")
# The same again, when the object is one particular thing: "runs the triage", not "runs Linux".
ROLES = (
    EXCLUSIVE_ROLES
    | HANDED_ROLES
    | stems("run serve host provide do generate build send render sign process deploy write")
)
# With these a second value stands beside the first.
MANY_VALUED = stems(
    """need accept support maintain include contain depend import export offer allow ignore skip
    exclude avoid cover check validate test emit expose provide have show display list know speak
    like love hate dislike enjoy understand read work integrate talk connect block reject handle
    add fix review watch monitor detect catch raise throw fail crash break leak available
    compatible affect attend mention enable install open close trigger translate remember
    subscribe consume produce collect record strip redact mask return help contribute publish mirror
    sell output mount login post fire compare implement explain link
    receive index filter apply belong visit sold replicate appear"""
)
# Of those, the ones that do have a single quantity: "needs Node 18", "has 3 nodes".
COUNTING = stems(
    """need have allow accept contain include show display list return test check cover record open
    close offer provide handle collect trigger review expose fail block reject install"""
)
VERBS = (
    LINKING
    | CHANGING
    | REMOVING
    | frozenset().union(*SINGLE_VALUED.values())
    | ROLES
    | MANY_VALUED
    | stems(
        """send write build deploy lint format commit push pull merge rebase squash release ship
        publish expire retain retry poll log cache take start end last cost wait rotate sign
        encrypt compress hash generate render load fetch sync upload download route forward report
        notify alert page ask tell contact indent wrap limit timeout backup delete create follow
        mock compile bundle authenticate login meet communicate process parse serialize encode tag
        prefix post submit approve restart refresh measure pay charge bill print edit share
        train deliver treat sort order spawn rely play die apply give bind mount reach lock pass
        fire cause try say look plan estimate document assume disable prune clean scan"""
    )
) - stems("available compatible title backup login price output")
# Verbs that are seldom nouns, so that the word after them is not the verb.
SURE_VERBS = stems(
    """use get need allow accept support contain include expose send write go expire depend take
    handle own maintain serve live happen require provide follow"""
)
IRREGULAR_PAST = spellings(
    """ran wrote built rebuilt sent kept went got took made led chose found broke saw had did was
    were grew rewrote shrank cut spent lost met paid began threw gave came left said told hit won
    fell caught"""
)
PARTICIPLES = spellings(
    """run written built sent kept held made led done found set put cut chosen taken given shown
    gone born known rewritten grown shrunk read paid drawn driven hidden bound forbidden"""
)
# Past forms that record a standing decision rather than something that is over.
DECIDING = stems("choose pick adopt decide settle standardize standardise agree pin set")

# Nouns that name a property with one value: "the default branch is main".
ATTRIBUTES = stems(
    """default primary main current preferred favorite favourite official name title version level
    format branch region zone timezone port host hostname ip url address domain path directory
    location prefix suffix size limit timeout interval threshold quota budget target mode theme
    color font language locale currency license encoding algorithm strategy policy style convention
    owner lead manager maintainer contact admin oncall captain master provider vendor engine
    framework library runner tool linter formatter bundler compiler broker registry base model
    channel room editor shell codename deadline status state priority id tracker orm cdn scheme
    method protocol driver runtime os type tier plan approver reviewer unit command processor
    entrypoint point separator delimiter cadence window ceo cto head author chair director
    capital store issuer"""
)
# Those whose value may be a plain word, which elsewhere would only describe the subject.
DESCRIBED_BY_WORDS = stems(
    """name codename level mode theme color status state priority default policy strategy order
    tier owner lead format style type shell editor prefix suffix unit separator delimiter method
    algorithm scheme convention runner framework library tool manager provider"""
)
PLACES = stems(
    """memory disk database table cache cookie file directory repo monorepo bucket envvars header
    query body url browser cloud cluster server box machine vm container laptop room office hall
    share drive keychain spreadsheet wiki volume storage prem premises host"""
)
# A number after one of these is a name, and no quantity.
NUMBERED = stems("rfc pep issue pr ticket bug error cve commit step code status item case story")
OPINIONS = stems(
    """slow fast good bad great fine wrong broken buggy ugly confusing important configurable
    documented new old long short ready busy away sick happy expensive cheap protected too
    safe compliant compatible friendly aware free proof enabled"""
)
# Subjects that mean another thing each time that they are used.
VAGUE = stems(
    """issue bug problem error failure fix cause solution result output example file location change
    reason answer question task step lesson gotcha tip warning link line"""
)
# Words that a rewording adds or drops without speaking of something else.
FILLERS = stems(
    """project team codebase code repo everything everywhere everyone all current currently number
    count value tool provider vendor system platform library framework setting version only whole
    entire exactly around approximately roughly place long utc time file directory real name
    environment"""
)
# Words that a new quantity may come with: "uploads may be 5 MB", "the upload limit is 10 MB".
PERIODS = stems("interval period frequency cadence schedule")
MEASURING = PERIODS | stems(
    """limit max size length duration window level threshold port allow accept per date deadline
    price width"""
)
# Words that confine a statement to part of the world. Two of them are two subjects.
SCOPES = stems(
    """production staging development local ci qa sandbox preview canary linux
    macos mac ios android freebsd playstation xbox chrome firefox safari mobile desktop legacy
    weekend weekday holiday enterprise premium hotfix"""
)
# "For speed" gives a reason, where "for tests" gives a scope.
MOTIVES = stems(
    """speed performance cost safety security simplicity consistency reliability compliance reason
    good stability clarity readability faster better cheaper"""
)
# A word, and the word whose denial it is.
OPPOSITES = {
    stem(word): stem(positive)
    for positive, words in {
        "enable": "disable off inactive",
        "need": "optional unnecessary",
        "allow": "forbid forbidden ban prohibit disallow block",
        "support": "unsupported",
        "encrypt": "unencrypted",
        "include": "exclude",
        "accept": "reject refuse",
        "available": "unavailable",
        "sign": "unsigned",
        "safe": "unsafe",
    }.items()
    for word in words.split()
}

"""English stop words: those that say little about a question's subject."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOP_WORDS = _words("""
    a about above after again against all also am an and another any anybody anyone anything are
    arent as at be because been before being below between both but by can cannot cant could couldnt
    did didnt do does doesnt doing done dont down during each either else ever for from further had
    hadnt has hasnt have havent having he her here hers herself him himself his how i if in into is
    isnt it its itself just let many may me might more most much must my myself no nor not of off on
    once only onto or other our ours ourselves out over own please same shall she should shouldnt so
    some someone something such than that the their theirs them themselves then there these they
    this those through to too under until up upon us very was wasnt we were werent what whats when
    where whether which while who whom whose why will with within wont would wouldnt you your yours
    yourself
""")

# Words for the act of asking, which the answer has no reason to hold.
ASKING_WORDS = _words("""
    according anymore ask asked chat conversation currently describe described discuss discussed
    discussing earlier explain happen happened happening happens kind kinds know likely mention
    mentioned mentions previous previously recall regarding remember remind said say says sort talk
    talked talking tell think told type types wondering
""")

# With a date, these ask for whatever took place.
ACTIVITY_WORDS = _words("""
    accomplish accomplished achieve activity change changed changes everything get go going got
    happen happened happening happens list new progress recap session sessions show stuff summarise
    summarize summary things went work worked working
""")

# Any two texts may share these by chance, however rare they are in a small history.
COMMON_WORDS = _words("""
    able actually add agree allow already always amount answer app approach area around available
    away back bad base become begin best better big bit bring build call care case cause change
    check choose city close code come company consider continue correct create current day decide
    decision default different early easy end enough even every example fact family far favorite
    favourite feel few file find fine first fix follow friend full get give go good great group
    handle hard help high hold home hour idea important include instead issue keep large last late
    later latest learn least leave less life like line list little live long look lot love low main
    make mean minute month move name need never new next nice now number often ok okay old one open
    option order part past people per person pick place plan point possible prefer pretty problem
    process project provide put question quite rather read real really reason recent recently
    recommend result right rule run second see seem send service set setting setup share short show
    side simple since small start state stay step still stop store stuff suggest support sure system
    take team thank thing three time tip today together tool top total try turn two understand
    update use user usually value version want way week well without work world write wrong year yes
    yet
""")

"""Secrets that their shape gives away: private keys, and the prefixes that vendors document."""

import re

from yesterlog.events.admission.redaction.values import Found, Rule, is_filler, is_random

# By the kind that the mark names. At least 16 generated characters follow a prefix.
PREFIXES = {
    "github-token": "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
    "gitlab-token": "glpat- gldt- glrt- glptt- glcbt- glft- gloas- glsoat- glimt- glagent- glffct-",
    "stripe-key": "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ whsec_",
    "slack-token": "xoxa- xoxb- xoxc- xoxd- xoxe- xoxp- xoxr- xoxs- xoxe.xoxp- xoxe.xoxb- xapp-",
    "google-key": "AIza ya29. GOCSPX- 1//0",
    "api-key": (
        # Models
        "sk- sk_ hf_ api_org_ gsk_ r8_ xai- pplx- nvapi- csk- fw_ tgp_v1_ tvly- jina_ pcsk_"
        " lsv2_pt_ lsv2_sk_ llx- wandb_v1_ e2b_ rpa_ ABSK bedrock-api-key-"
        # Clouds and hosting
        " dop_v1_ doo_v1_ dor_v1_ HRKU- nfp_ fo1_ fm1r_ fm2_ rnd_ vcp_ vck_ vercel_blob_rw_ LTAI"
        " tskey- pul- ddp_ cfut_ cfat_"
        # Data
        " dapi sbp_ sb_secret_ pscale_tkn_ pscale_pw_ pscale_oauth_ napi_ npg_ AVNS_ xau_ pnu_"
        # Registries and builds
        " npm_ pypi-Ag rubygems_ dckr_pat_ dckr_oat_ CLOJARS_ AKCp cmVmdGtu oy2 bkua_ CCIPAT_"
        " CCIPRJ_ sqa_ sqp_ squ_ sgp_ sha256~"
        # Vaults
        " hvs. hvb. hvr. dp.pt. dp.st. dp.ct. dp.sa. ops_eyJ AGE-SECRET-KEY-"
        # Monitoring
        " glsa_ glc_ eyJrIjoi NRAK- NRII- NRAA- sntrys_ sntryu_ dt0c01. phx_"
        # Work tools
        " PMAK- figd_ figu_ lin_api_ lin_oauth_ ntn_ secret_ ATATT ATCTT ATBB CFPAT- tfp_ fio-u-"
        " pat-na1- pat-eu1- sl.u. dapi- rdme_"
        # Mail and commerce
        " SG. xkeysib- xsmtpsib- mlsn. shpat_ shpca_ shppa_ shpss_ sq0atp- sq0csp- EAAA EZAK EZTK"
        " shippo_live_ shippo_test_ duffel_live_ duffel_test_ FLWSECK- FLWSECK_TEST- sk.eyJ"
        " access-production- access-sandbox- access_token$production$"
    ),
}
# Where a prefix is too common to go by, or there is none.
_SHAPES = (
    r"re_[A-Za-z0-9]{8}_[A-Za-z0-9]{20,}|re_[A-Za-z0-9]{30,}",  # Resend
    r"(?:key-|fc-|SK)[0-9a-f]{32}\b",  # Mailgun, Firecrawl, Twilio
    r"[0-9a-f]{32}-us\d\d?\b",  # Mailchimp
    r"pat[A-Za-z0-9]{14}\.[0-9a-f]{32,}",  # Airtable
    r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{30,}",  # Terraform
    r"(?:bot)?\d{8,10}:AA[\w-]{30,}",  # Telegram
    r"[MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,}",  # Discord
    r"[\w~.]{3}\dQ~[\w~.-]{30,}",  # Microsoft Entra
    r"EAA[A-Za-z0-9]{60,}",  # Meta
)
_SHAPE_CUES = (
    r"\b(?:re_|key-|fc-|SK[0-9a-f]|EAA)|-us\d|\.atlasv1|:AA|\dQ~"
    r"|\.[\w-]{6}\.[\w-]{12}|\.[0-9a-f]{12}"
)
_START = r"(?:\b|\\[nt]|%[23][0-9A-F])"
_KEY_LABEL = r"[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
_BREAK = r"(?:\s|\\[nr])+"
# "-----BEGIN " in base64, and then the labels of private keys.
_ENCODED_KEY = r"LS0tLS1CRUdJTiB(?:QUklWQVRF|SU0EgUFJJVkFU|FQyBQUklWQVRF|PUEVOU1NI)[\w+/=]+"
_WEBHOOKS = (
    r"hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks"
    r"|webhook\.office\.com/webhookb2|hooks\.zapier\.com/hooks/catch"
)


def _is_token(found: Found) -> bool:
    """Not a name that happens to start alike, nor a stretch of base64."""
    if re.search(r"[A-Za-z0-9+/]{24}[+/]$", found.before) and found.after.startswith(("+", "/")):
        return False
    return is_random(found.value[3:]) and not is_filler(found.value)


def _is_whole(found: Found) -> bool:
    return not is_filler(found.value[-16:])


def _has_key(found: Found) -> bool:
    return bool(re.search(r"[A-Za-z0-9+/]{16}", found.value))


def _prefixed(kind: str, prefixes: str) -> Rule:
    either = "|".join(map(re.escape, prefixes.split()))
    ending = r"(?:=+(?:[0-9A-F]{8}\b)?)?"  # padding, and Atlassian's checksum after it
    pattern = rf"{_START}((?:{either})(?:[a-z]{{2,12}}\.)?[\w-]{{16,}}(?:[.$][\w-]{{8,}})*{ending})"
    return Rule(kind, pattern, _is_token, f"{_START}(?:{either})")


RULES = (
    Rule(
        "private-key", rf"(?s)(-----BEGIN{_KEY_LABEL}.*?-----END{_KEY_LABEL})", _has_key, "-----END"
    ),
    Rule("private-key", rf"(-----BEGIN{_KEY_LABEL}(?:{_BREAK}[A-Za-z0-9+/=]{{16,}})+)", _has_key),
    Rule("private-key", rf"Private-Lines: \d+((?:{_BREAK}[A-Za-z0-9+/=]{{16,}})+)", _has_key),
    Rule("private-key", f"({_ENCODED_KEY})", _has_key),
    Rule("aws-key", rf"{_START}((?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{{16}})\b", _is_whole),
    Rule("jwt", r"(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)", _is_whole, r"\.eyJ"),
    Rule("webhook", rf"(?:{_WEBHOOKS})/([\w/@-]{{14,}})", _is_token),
    *(_prefixed(kind, prefixes) for kind, prefixes in PREFIXES.items()),
    Rule("api-key", rf"{_START}({'|'.join(_SHAPES)})", _is_token, _SHAPE_CUES),
)

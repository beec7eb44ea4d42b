"""Passwords that have no name, only a place: in a command, a URL, a dotfile, a query or a call."""

import re

from yesterlog.events.admission.redaction.values import (
    Found,
    Rule,
    is_code,
    is_credential,
    is_generated,
    is_words,
)

# Between two arguments: spaces, a continued line, or the comma of a list of arguments.
GAP = r"""(?:(?:[ \t]|[\\`^]\r?\n|\\\\\\n)+|["'], ?)"""
_ARGUMENTS = rf"""(?:{GAP}(?:[^\n|;&]|[\\`^]\r?\n|"[^"\n]*"|'[^'\n]*')*?)??{GAP}["']?"""
_NEXT = rf"(?:{GAP}|=)"
_USER = r"""["']?[^\s:"']*"""
_IN_PAIR = r"""([^\s"'`]+)"""
_WORD = rf"[^\s|;&>-][^\s;]*{GAP}"

# What comes before the password, and the programs for which that is so.
_OPTIONS = {
    "-p()": r"mysql\w*|mariadb[\w-]*|7z[ar]?|rar|unrar",
    f"-p{_NEXT}()": (
        r"mongo(?:sh|dump|restore|export|import|stat|top)?|cqlsh|cypher-shell|mosquitto_[ps]ub"
        r"|rabbitmqadmin|beeline|couchbase-cli|jfrog|wsadmin|vncserver"
        r"|(?:docker|podman|buildah|nerdctl|skopeo|oras|crane|az|oc|cf|registry) login|twine upload"
    ),
    f"-P{GAP}?()": r"sqlcmd|bcp|osql|isql|tsql|mssql-cli|mosquitto_[ps]ub|ipmitool|zip|unzip",
    f"-a{GAP}()": r"(?:redis|valkey|keydb)-(?:cli|benchmark)",
    f"(?i:auth){GAP}(?:{_WORD})?()[^\\s|;&>-]": r"(?:redis|valkey|keydb)-cli",
    f"-w{GAP}()": r"ldap(?:search|add|modify|delete|whoami|passwd)|security add-\w+-password",
    f"(?:-k|-K){GAP}()": r"openssl (?:enc|aes[\w-]+)|nuget push",
    f"-N{GAP}()": r"ssh-keygen",
    f"-c{GAP}()": r"snmp(?:walk|get|set|bulkwalk)",
    f"-[a-zA-Z]*b[a-zA-Z]*{GAP}(?:-\\w+{GAP})*(?:{_WORD}){{1,2}}()[^\\s|;&>]": r"htpasswd",
    f"(?:add_user|change_password|authenticate_user){GAP}{_WORD}()": r"rabbitmqctl",
    f"password{GAP}()": r"mysqladmin|nmcli",
    f"(?:-b|--body){_NEXT}()": r"gh secret set",
    f"(?:--value|--secret-string){_NEXT}()": r"keyvault secret set|secretsmanager",
    f"--value{_NEXT}()[^\\n]*SecureString": r"ssm put-parameter",
    f"https?://\\S+{GAP}{_WORD}()": r"mc alias set",
    f"login{GAP}()": r"vault|wandb|cargo",
    f"(?:add-)?authtoken{GAP}()": r"ngrok",
    f"(?:-[a-zA-Z]*[uU]|--(?:proxy-)?user){_NEXT}?{_USER}:{_IN_PAIR}": r"curl|etcdctl",
    f"(?:-a|--auth){_NEXT}{_USER}:{_IN_PAIR}": r"https?|xh",
    f"-u{GAP}[^\\s,]+,{_IN_PAIR}": r"lftp",
    f"(?:-U|--user){_NEXT}?[^\\s%]+%{_IN_PAIR}": r"smbclient|rpcclient|smbget",
    r"""(?:userid=)?\w+/("[^"\n]+"|[^\s@"'/]+)(?:[@\s"']|$)""": r"sqlplus|expdp|impdp|rman|sqlldr",
    f"(?:/user:\\S+{GAP}|/pass:|/p:)()": r"net use|cmdkey|xfreerdp",
    f"-pw{GAP}()": r"plink|pscp|putty",
}
_READS_A_PASSWORD = r"--password-stdin|--with-token|sudo -\w*S|passwd --stdin|--passphrase-fd|kinit"
_ECHO = r"""\b(?:echo(?: -\w+)?|printf(?: ["']?%s(?:\\n)?["']?)?) """
_ARGUMENT = r"""(?:[^,()\n]|\([^()\n]*\))+,\s*"""
_LITERAL = r"""()[rb]?\\?["']"""
# By the number of arguments before the password.
_CALLS = {
    1: r"\bauth ?[=:] ?[(\[]|(?i:basic_?auth(?:entication|provider)?|digestauth|ntlmauth|\.login"
    r"|\.authenticate|\.auth|(?:network|password|plain|aws)credentials?|passwordauthentication"
    r"|(?:credentials|auth|tokens)\.basic|userpassword|createhmac|jwt\.(?:sign|verify|..code))\(",
    2: r"(?:getConnection|mysqli?_connect|new mysqli|new PDO|new Sequelize|PlainAuth)\(",
}
_PORTS = re.compile(r"\d{1,5}|[\d.:-]+:\d+(?:/\w+)?")


def _is_argument(found: Found) -> bool:
    """Not the next option, nor the port of `docker run --name mysql -p3306:3306`."""
    is_other = found.value.startswith(("-", "<", ">", "|")) or _PORTS.fullmatch(found.value)
    return is_credential(found) and (found.quoted or not is_other)


def _is_in_url(found: Found) -> bool:
    return is_credential(found) and not re.match(r"\d+[?#]", found.value)


def _is_token(found: Found) -> bool:
    return is_credential(found) and not is_words(found.value) and not is_code(found.value)


def _option(option: str, programs: str) -> Rule:
    start = rf"""(?:^|[\s"'`(;|&]|bin/|\\n)(?:{programs})(?:\.exe)?"""
    return Rule(
        "password",
        start + _ARGUMENTS + option,
        _is_argument,
        rf"(?:\b|\\n)(?:{programs})(?:[ \t\x22\x27]|\.exe)",
    )


_PLACES = (
    # Commands
    rf"\bsshpass{GAP}-p{GAP}?()",
    rf"\bnet user {_WORD}([^\s/*]\S*)",
    r"""-(?:pass(?:in|out|word)?) ["']?pass:([^\s"']+)""",
    rf"(?:{_READS_A_PASSWORD})[^\n|;&<]*<<< ?()",
    r"""(?i)ConvertTo-SecureString (?:-String |-AsPlainText |-Force )*()["']""",
    # Connection strings: ODBC's braces, and Oracle's
    r"(?i)\b(?:pwd|password)=\{([^}\s]*[\d;!#@][^}\s]*)\};",
    r"jdbc:oracle:\w+:\w+/([^\s@]+)@",
    # .netrc, and the files of Redis, Postfix and network gear
    r"\b(?:machine \S+|default|login \S+)(?:\s|\\n)+(?:(?:login|account) \S+\s+)?password[ \t]+()",
    r"\b(?:requirepass|masterauth|rootpw|bindpw|auth_pass|enable secret(?: \d)?)[ \t]+()",
    r"(?m)^\[[\w.-]+\]:\d+\s+[^\s:]+:(\S+)",
    r"""(?i)#define \w*(?:pass(?:word|wd)?|psk|secret|token|api_?key)[ \t]+()["]\S""",
    # SQL
    r"""(?i)\bidentified (?:with \w+ )?by ()["']""",
    r"\bIDENTIFIED BY ()\w",
    r"(?i)\b(?:(?:with|encrypted|login|(?:user|role) \S+) password|password for \S+ =) ()'",
)
_CUED_PLACES = {
    # .pgpass
    r":(?:\d{4,5}|\*):[A-Za-z*]": (
        r"""(?m)(?:^|[\s"'→]|\\n)(?:[A-Za-z][\w.-]*|\d+\.[\d.]+|\*):(?:\d{4,5}|\*):(?:[A-Za-z][\w-]*|\*)"""
        r""":(?:[A-Za-z][\w.@-]*|\*):([^\s"']+)(?:["']|\\n|\r?$| >)"""
    ),
    **{call: rf"(?:{call})\s*{_ARGUMENT * n}{_LITERAL}" for n, call in _CALLS.items()},
    _READS_A_PASSWORD: rf"{_ECHO}()\S[^\n|]*\|(?:[^\n|;&]|\\\n)*?(?:{_READS_A_PASSWORD})",
    "chpasswd": rf"""{_ECHO}["']?[\w.-]+:([^\s"']+)["']? *\| *(?:sudo )?chpasswd""",
    r"@(?:tcp|unix)\(": r"""\b[\w.-]+:([^\s"'`:]+)@(?:tcp|unix)\(""",
}
RULES = (
    Rule("password", r"""://[^\s:/"'\[]*:([^\s/"']+)@[\w\[$/{(]""", _is_in_url),
    Rule("token", r"https?://([\w-]{20,})(?::[\w-]*)?@\w", is_generated),
    Rule("token", r"(?i)[?&](?:amp;)?(?:sig|[\w-]*signature|key|code|hmac)=()", is_generated),
    Rule(
        "token",
        r"(?i)authorization\W+(?:bearer|basic|token|bot|api-?key|key|oauth|ssws|splunk|ntlm) +"
        r"([\w.~+/=:|-]{8,})",
        _is_token,
    ),
    Rule("token", r"\b(?:Bearer|Basic) +([\w.~+/=|-]{16,})", is_generated),
    Rule(
        "token",
        r"""(?i)(?:\bcookie["']?: *|--cookie |curl .*-b )["']?"""
        r"""((?:\w[\w.-]*=[^\s"';]*; ?)*\w[\w.-]*=[^\s"';]{12,}[^\r\n"']*)""",
        _is_token,
        "(?i)cookie|curl ",
    ),
    Rule("token", r"(?i)set-cookie: *[\w.-]+=([^\s;]{12,})", is_generated),
    Rule("password", r"(?m)(?:^|> )AUTH (?:\w+ )?()\S+\r?$", _is_token),
    *(_option(option, programs) for option, programs in _OPTIONS.items()),
    *(Rule("password", place, _is_argument) for place in _PLACES),
    *(Rule("password", place, _is_argument, cue) for cue, place in _CUED_PLACES.items()),
)

"""Tiny made-up data sets, in each benchmark's published layout or compressed."""

import json
import lzma
import tarfile

FACTS = [
    "The kiln is fired by Odile.",
    "The ferry leaves from Tarn harbour.",
    "Odile lives in Brenmouth.",
    "The ferry leaves from Skerry harbour.",
]
ISSUES = {
    "acme__shop-1": "Invoice totals are rounded down when the currency has three decimals",
    "acme__shop-2": "Login page redirects forever behind a reverse proxy",
    "acme__shop-3": "Thumbnail cache grows without bound on large uploads",
}


def session_id(task):
    return f"0000000{task[-1]}-aaaa-4bbb-8ccc-dddddddddddd"


def write_all(root, *, compressed):
    """Each benchmark in a folder of its own."""
    array, lines = (".dev.json.xz", ".dev.jsonl.xz") if compressed else (".json", ".json")
    write(root / "locomo" / f"locomo10{array}", locomo())
    write(root / "longmemeval" / f"longmemeval_s_cleaned{lines}", longmemeval())
    write(root / "memoryagentbench" / f"Conflict_Resolution{array}", conflicts())
    write(root / "swe-bench-cl" / f"SWE-Bench-CL-Curriculum{array}", curriculum())
    swe = root / "swe-contextbench"
    for name, rows in swe_tables().items():
        write(swe / "data" / f"{name}{lines}", rows)
    transcripts = (
        root / "packing" if compressed else swe / "cases" / "SWEContextBench Lite Past Experience"
    )
    for task in ISSUES:
        write(transcripts / f"{session_id(task)}.jsonl", transcript(task))
    if compressed:
        with tarfile.open(swe / "lite_past_experience.tar.xz", "w:xz") as tar:
            tar.add(transcripts, "lite_past_experience")
    return root


def write(path, rows):
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    content = (lines if ".jsonl" in path.suffixes else json.dumps(rows, indent=1)).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(lzma.compress(content, preset=0) if path.suffix == ".xz" else content)


def locomo():
    def turn(id, speaker, text, **fields):
        return {"dia_id": id, "speaker": speaker, "text": text, **fields}

    def asked(question, category, *evidence):
        return {"question": question, "answer": "", "evidence": evidence, "category": category}

    pottery = {
        "speaker_a": "Odile",
        "speaker_b": "Bram",
        "session_10_date_time": "9:05 am on 2 July, 2023",
        "session_10": [turn("D10:1", "Odile", "The kiln cracked during the glaze firing.")],
        "session_2_date_time": "1:56 pm on 8 May, 2023",
        "session_2": [
            turn("D2:1", "Odile", "I bought a kiln at the auction."),
            turn("D2:2", "Bram", "Meet my new friend!", blip_caption="a photo of a greyhound"),
        ],
        "session_11_date_time": "9:05 am on 9 July, 2023",
    }
    sailing = {
        "session_1_date_time": "12:30 am on 3 March, 2022",
        "session_1": [turn("D1:1", "Ines", "We sailed the ketch to Skerry.")],
    }
    about_pottery = [
        asked("What became of the kiln from the auction?", 1, "D2:1; D10:1"),
        asked("Who has a greyhound?", 4, "D2:2", "D9:9", "D"),
        asked("Which puppy was adopted?", 3, "D2:2"),
        asked("When did Bram buy a kiln?", 5, "D2:1"),
        asked("Is Odile patient?", 3),
    ]
    about_sailing = [asked("Where was the ketch sailed?", 4, "D1:1")]
    return [
        {"sample_id": "conv-1", "conversation": pottery, "qa": about_pottery},
        {"sample_id": "conv-2", "conversation": sailing, "qa": about_sailing},
    ]


def longmemeval():
    def row(id, type, question, role, evidence):
        filler = [{"role": "user", "content": "Suggest a soup."}, {"role": role, "content": " "}]
        return {
            "question_id": id,
            "question_type": type,
            "question": question,
            "question_date": "2023/05/30 (Tue) 23:40",
            "answer": 3,
            "answer_session_ids": ["answer_1"],
            "haystack_session_ids": ["answer_1", "filler", "filler"],
            "haystack_dates": [
                f"2023/05/{day} 02:21" for day in ("22 (Mon)", "20 (Sat)", "21 (Sun)")
            ],
            "haystack_sessions": [
                [{"role": role, "content": evidence, "has_answer": True}],
                filler,
                filler,
            ],
        }

    return [
        row(
            "q1",
            "single-session-user",
            "How many beehives do I keep?",
            "user",
            "I keep 3 beehives.",
        ),
        row("q2", "single-session-assistant", "Which tripod?", "assistant", "Take the oak tripod."),
        row("q3_abs", "single-session-user", "How many goats?", "user", "I keep 3 beehives."),
    ]


def conflicts():
    context = "Here is a list of facts:\n" + "".join(f"{n}. {f}\n" for n, f in enumerate(FACTS))
    sets = {
        "sh": ("Which harbour does the ferry leave from?", "Skerry"),
        "mh": ("Where does the person who fires the kiln live?", "Brenmouth"),
    }
    return [
        {
            "context": context,
            "questions": [question],
            "answers": [[answer]],
            "metadata": {"source": f"factconsolidation_{hops}_6k"},
        }
        for hops, (question, answer) in sets.items()
    ]


def curriculum(commit="0" * 40):
    """The third task changes the file that the first did."""

    def task(id, file, dependencies):
        return {
            "metadata": {"instance_id": id, "repo": "acme/shop", "base_commit": commit},
            "task": {"problem_statement": ISSUES[id], "hints_text": "A hint."},
            "evaluation": {"patch": "The gold patch."},
            "continual_learning": {"modified_files": [file], "dependencies": dependencies},
        }

    dependencies = [[], ["acme__shop-3"], ["acme__shop-1", "acme__shop-0"]]
    tasks = list(map(task, ISSUES, ["shop.py", "login.py", "shop.py"], dependencies))
    return {"sequences": [{"id": "acme_shop_sequence", "repo": "acme/shop", "tasks": tasks}]}


def swe_tables():
    def task(id, text):
        return {"instance_id": id, "repo": "acme/shop", "problem_statement": text}

    def link(related, experience, related_pull):
        return {
            "related_instance_id": f"acme__shop-{related}",
            "experience_instance_id": f"acme__shop-{experience}",
            "related_pr_url": f"https://example.com/pull/{related_pull}",
            "experience_pr_url": f"https://example.com/pull/{experience}",
        }

    return {
        "SWEContextBench_Lite_Experience": [task(*item) for item in ISSUES.items()],
        "SWEContextBench_Related_Lite": [
            task("acme__shop-7", "Invoice totals rounded wrongly for a currency with decimals"),
            task("acme__shop-8", "Login page redirects in a loop behind a reverse proxy"),
            task("acme__shop-9", "Its related task has no transcript"),
        ],
        "SWEContextBench_Relationship": [link(7, 1, 7), link(8, 2, 2), link(9, 5, 9)],
    }


def transcript(task):
    def row(role, second, content):
        return {
            "type": role,
            "uuid": f"{session_id(task)}-{second}",
            "sessionId": session_id(task),
            "timestamp": f"2025-12-0{task[-1]}T10:00:0{second}.000Z",
            "cwd": "./testbed",
            "version": "2.0.67",
            "message": {"role": role, "content": content},
        }

    return [
        {"type": "summary", "summary": "Of another session, instance_id: acme__shop-5"},
        row("user", 0, f"Fix this:\n  instance_id: {task}\n  problem_statement: {ISSUES[task]}"),
        row(
            "assistant", 1, [{"type": "text", "text": f"Patched module{task[-1]} with a sentinel."}]
        ),
    ]

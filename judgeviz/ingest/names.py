"""What the names of columns and files say of their roles."""

import re
from collections.abc import Sequence
from functools import lru_cache

from judgeviz.errors import InputError
from judgeviz.study.experiments import DAMAGE, NOISE, NOISE_LEVEL, OPTIONS, SNR


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Whole names, the likeliest first.
_SYNONYMS = {
    "item": "item response_id answer_id output_id item_id id uid example_id sample_id case_id key "
    "idx index nr",
    "judge": "judge judge_name judge_model judge_id judge_llm judge_model_name judge_model_version "
    "llm_judge judged_by evaluator evaluator_model evaluator_name eval_model evaluation_model "
    "grader grader_model rater raters rater_id annotator annotator_id reviewer scorer "
    "juez juge giudice juiz richter",
    "system": "system system_name system_id generator generator_model gen_model generation_model "
    "candidate_model target_model evaluated_model judged_model answer_model response_model "
    "tested_model test_model subject_model model_under_test pipeline",
    "variant": "variant rubric rubric_type prompt_name prompt_id prompt_version prompt_variant "
    "prompt_variant_id variant_id "
    "prompt_type judge_prompt judge_prompt_version prompt_template template prompt",
    "criterion": "criterion criteria aspect dimension metric metric_name criterion_name "
    "criterion_id",
    "scale": "scale range",
    "temperature": "temperature temp",
    "run": "run run_id run_index run_idx run_number repeat rep repetition trial epoch attempt "
    "iteration seed",
    "score": "score scores judge_score llm_score model_score judge_rating llm_rating rating "
    "ratings grade verdict prediction predicted",
    "answer": "answer answers raw_answer judge_answer judge_output judge_response judge_raw "
    "raw_output raw_response raw_judgment raw_verdict raw judgment judgement",
    "gold": "gold gold_score gold_label gold_rating human human_score human_rating human_label "
    "human_scores human_ratings human_avg human_mean ground_truth truth true_score "
    "reference_score expert label",
    "group": "group group_id cluster article",
    "settings": "top_p noise noise_level snr options",
    "order": "order",
    "shown": "shown shown_text",
    "time": "time timestamp tstamp created_at updated_at judged_at evaluated_at datetime date "
    "scored_at graded_at logged_at evaluation_timestamp eval_timestamp "
    "eval_date evaluation_date run_date created date_time ts day datum fecha",
    "cost": "judge_cost judge_cost_usd cost cost_usd price price_usd price_per_example",
}
SYNONYMS = {role: tuple(names.split()) for role, names in _SYNONYMS.items()}
# Either who judged or who was judged, and either how the judge or the system was set up.
MODELS = ("model", "model_name", "model_id", "llm")
SETUPS = words(
    "method approach strategy config configuration condition version source arm agent provider "
    "experiment mode setting technique architecture checkpoint"
)
# These name an experiment only where they differ between the rows of an item.
EXPERIMENTAL = (NOISE, NOISE_LEVEL, SNR, DAMAGE, OPTIONS, "shown", "shown_text")
OF_AN_ORDER = {
    "ab": "ab a_b a_first original orig normal forward fwd unswapped",
    "ba": "ba b_a b_first swap swapped flip flipped reverse reversed rev backward",
}
NUMBERED = {
    "score": re.compile(r"(?:score|run|rating|llm|trial)_?\d+"),
    "gold": re.compile(r"(?:gold|human|expert|rater|annotator)_?\d+"),
}
LOGPROB = re.compile(r"(?:logprob[_ ]|logprobs?\.(?=\s*-?\d+$))\s*(.+)", re.IGNORECASE)

# Single words, wherever they stand in a name.
PEOPLE = words(
    "human humans expert experts teacher gold golden manual annotator annotators rater raters "
    "hand people person sme crowd clinician physician instructor examiner "
    "mensch lehrer humain humano 人工"
)
# Gold where it is on the judge's scale, and otherwise the task's own answer.
REFERENCE = words("true truth ground gt expected reference ref target actual")
JUDGE = words(
    "judge judged llm auto automatic automated predicted pred prediction ai machine grader "
    "evaluator geval"
)
LABEL = words("label labels")
SCORE = LABEL | words(
    "score scores rating ratings grade grades verdict verdicts decision judgment judgement result "
    "winner preference preferred choice chosen better "
    "fail vote points mark marks stars pass passed eval evaluation "
    "assessment prediction predicted bewertung punkte note nota puntuación punteggio voto оценка "
    "pick votes veredicto veredito verdetto esito urteil puntuacion "
    "总分 评分 分数 得分 スコア 評価 점수"
)
# In a nested name, these only hold the criteria.
CONTAINERS = words(
    "scores metrics criteria judge verdicts checks dimensions ratings met evaluation"
)
OVERALL = words("overall total final")
WINNER = words("winner preference preferred choice chosen pick better")
SIDES = (("a", "b"), ("1", "2"), ("first", "second"), ("left", "right"))
AVERAGE = words("avg mean average majority consensus median")
IDS = words("id ids idx index uid uuid qid docid nr")
# An id of the call, and not of what was judged.
CALLS = words(
    "request run call batch review judgment log row record session annotation eval trace span"
)
# One question has several of these, and each is an item.
PIECES = words("doc docid document passage chunk candidate pair segment sentence claim")
QUESTIONS = words("question prompt query q qid problem task scenario instruction")
MEASURES = IDS | words(
    "num number count counts len length words chars characters token tokens time timestamp tstamp "
    "latency duration ms sec secs seconds elapsed date year cost price usd temperature seed rank "
    "attempts retries turn step version size"
)
_LAST_OF_A_MEASURE = MEASURES | words("no n s at code line page age k position order")
_COUNTED = words("total passed failed correct supported valid successful")
NEVER_SCORES = words(
    "confidence conf probability prob probs logprob threshold weight max min std stdev sd variance "
    "diff difference delta gap p z perplexity wins"
)
# Metrics that a script works out, and that no judge gives.
COMPUTED = words(
    "rouge rouge1 rouge2 rougel bleu sacrebleu meteor chrf bert bertscore f1 em ndcg mrr cosine"
)
# A judge may rate these too, in steps.
PERHAPS_COMPUTED = words("similarity sim retrieval rerank overlap jaccard")
# As a name's last word, these make it an id, a time, a count or a price, whatever its values are.
UNITS = IDS | words(
    "count counts len words chars characters token tokens time timestamp tstamp latency duration "
    "ms s sec secs seconds elapsed date year at cost price usd retries attempts seed no number turn"
    " k"
)
# These usually describe the item, so such a column is asked about and never taken unasked.
DESCRIPTIVE = words("difficulty priority level category class topic fold split cached flag swapped")
# An id may come again under each of these, and they name no system.
ATTRIBUTES = DESCRIPTIVE | words("dataset subset benchmark domain language lang locale task type")
SUCCESS = words("ok okay success successful succeeded parsed valid completed done")
STATUS = words("parsed parse error errors agree agrees agreement status")
EXTRACTED = words("parsed extracted")
AGREEMENT = words("correct match matches matched consistent consistency same accurate accuracy")
REASONING = words(
    "reasoning reason reasons rationale explanation explanations justification critique feedback "
    "comment comments analysis thoughts begründung motivazione justificativa justificación"
)
RESPONSE = words(
    "response answer output completion generation reply candidate summary translation essay "
    "submission pred prediction hypothesis generated"
)
PROMPT = words("question prompt query instruction input inputs")
SYSTEMS = words(
    "a b base baseline ft finetuned tuned rag sft dpo lora old new before after control candidate "
    "original improved ours v1 v2 vanilla naive zero few shot no with without chosen rejected"
)
SIDE_SYSTEMS = ("model", "system", "generator", "method")
RUNS = words("run trial score rating llm vote sample seed repeat rep attempt round")

_MODEL = re.compile(
    r"(?:chat)?gpt|claude|gemini|gemma|llama|qwen|mi[sx]tral|deepseek|prometheus|sonnet|haiku|opus"
    r"|grok|phi$|o[134]$|openai|anthropic|kimi|glm|olmo|command$|nova$|j\d$|\w*lm$"
)
_CRITERION = re.compile(
    r"\w+ness|accura|clarity|relevan|coheren|fluen|consisten|faithful|helpful|grounded|qualit"
    r"|style$|tone$|grammar|depth|similarity|safe|toxic|hallucinat|factual|concise|complete$"
    r"|correct$|creativ|originali|empath|engag|complexity|verbos|adheren|complian|coverage|recall"
    r"|precision|specificity|structure|organi[sz]ation|logic|citation|format$|\w+[ai]bility"
    r"|alignment|adequa|honest|brevity|novelty|professional|polite|support|bias$|harm|following"
    r"|\w\w性$"
)
# In front of another noun, as in `format_mass`, these name no criterion.
_ALSO_NOUNS = words("format style tone support logic depth structure citation recall quality")
# These may follow a criterion in its column's name.
_OF_A_CRITERION = SCORE | words("value ok okay valid good met")
_KNOWN = frozenset(name for names in SYNONYMS.values() for name in names) | {*MODELS}

_OF_A_DATE = words("date datetime day datum fecha at created timestamp")

FILE_ROLES = ("judge", "run", "variant", "criterion", "system")

_RUN = re.compile(r"(?i)(.*?)[-_. ]*(?<![a-z])((?:run|trial|seed|repeat|rep|epoch)[-_ ]?\d+)")
_DATE = re.compile(
    r"(?i)(?<![a-z\d])(?:20\d\d[-_]?\d\d(?:[-_]?\d\d)?|(?:week|day|month)[-_ ]?\d+|(?:jan(?:uary)?"
    r"|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?)(?:[-_ ]?20\d\d)?)(?![a-z\d])"
)
UNNAMED = "judge"


@lru_cache(maxsize=2**14)
def plain_name(title: str) -> str:
    """`Human Score` and `humanScore` as `human_score`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", title.strip())
    return re.sub(r"[\s_.-]+", "_", spaced).strip("_").lower()


@lru_cache(maxsize=2**14)
def words_of(title: str) -> tuple[str, ...]:
    """`Answer1.score (1-5)` as answer, 1 and score."""
    name = plain_name(re.sub(r"[(\[][^()\[\]]*\d[^()\[\]]*[)\]]", "", title))
    return tuple(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{3})(?=\d+(?:_|$))", "_", name)))


def names_a_model(title: str) -> bool:
    return any(_MODEL.match(word) for word in words_of(title) if word not in ("llm", "film"))


def names_a_criterion(title: str) -> bool:
    said = words_of(title)
    telling = (
        word
        for word in said
        if word != "business" and (word not in _ALSO_NOUNS or said[-1] in {word, *_OF_A_CRITERION})
    )
    return any(map(_CRITERION.match, telling))


def names_a_measure(title: str) -> bool:
    """An id, a count, a time, a price or a confidence. `length_score` is none of them."""
    said = words_of(title)
    if not said or not NEVER_SCORES.isdisjoint(said):
        return bool(said)
    if said[-1] in _LAST_OF_A_MEASURE or names_a_unit(title):
        return True
    return SCORE.isdisjoint(said) and not names_a_criterion(title) and not MEASURES.isdisjoint(said)


@lru_cache(maxsize=2**14)
def names_a_score(title: str) -> bool:
    if plain_name(title) in SYNONYMS["answer"]:
        return True
    rated = not SCORE.isdisjoint(words_of(title)) or names_a_criterion(title)
    return rated and not names_a_measure(title)


def names_a_unit(title: str) -> bool:
    """An id, a time, a count or a price. `time_management` and `token_score` are none of them."""
    said = words_of(title)
    if not said or said[-1] in UNITS or said[0] in ("n", "num", "number", "unnamed"):
        return True
    return not _COUNTED.isdisjoint((said[0], *said[-2:-1])) and ends_in_a_plural(title)


def ends_in_a_plural(title: str) -> bool:
    last = (words_of(title) or ("",))[-1]
    is_known = last in SCORE | PEOPLE or names_a_criterion(last) or names_a_model(last)
    return last.endswith("s") and not last.endswith(("ss", "us", "is", "ics")) and not is_known


def names_a_side(title: str) -> bool:
    """As `model_a` and `method2` do: one of the two systems of a pair."""
    said = words_of(title)
    return len(said) == 2 and said[0] in SIDE_SYSTEMS and said[1] in ("a", "b", "1", "2")


def names_a_date(title: str) -> bool:
    """As `date` and `created_at` do. `time` may as well be a duration."""
    return not _OF_A_DATE.isdisjoint(words_of(title))


def names_an_average(title: str) -> bool:
    return not {"avg", "mean", "average"}.isdisjoint(words_of(title))


def is_known_name(title: str) -> bool:
    name = plain_name(title)
    numbered = any(pattern.fullmatch(name) for pattern in NUMBERED.values())
    return name in _KNOWN or numbered or name.endswith("_id") or bool(LOGPROB.fullmatch(title))


def undated(stem: str) -> str:
    """`gpt-4o_2025-03-01` and `gpt-4o-march` as `gpt-4o`."""
    return _DATE.sub("", stem).strip("-_. ") or UNNAMED


def run_in(stem: str) -> tuple[str, str] | None:
    """The judge and the run that a name such as `gpt-4o_run2` gives."""
    match = _RUN.fullmatch(stem)
    return (match[1] or UNNAMED, match[2]) if match else None


def named_by_files(stems: Sequence[str], role: str | None) -> list[dict[str, str]]:
    """Each file's roles. Unless told, names such as `gpt-4o_run2` give a judge and its run, names
    such as `march` and `april` one judge, and any others a judge each."""
    if role not in (None, *FILE_ROLES):
        raise InputError(f"A file's name can be a {', '.join(FILE_ROLES)}, and not the {role}.")
    runs = [*filter(None, map(run_in, stems))]
    if role in (None, "run") and len(runs) == len(set(stems)) == len(stems) > 1:
        return [{"judge": judge, "run": run} for judge, run in runs]
    judges = set(map(undated, stems))
    if role is None and len(judges) == 1 < len(stems) and not names_a_model(*judges):
        return [{"judge": undated(stem)} for stem in stems]
    return [{"judge": UNNAMED, role or "judge": stem} for stem in stems]

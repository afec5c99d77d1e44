"""The words around a score, in the languages that judges commonly answer in."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


NUMBER_WORDS = (
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
)

# What a score is called.
KEYS = _words(
    "score rating grade verdict judgment judgement winner preference decision classification "
    "determination bewertung gesamtbewertung gesamtnote gesamtpunktzahl punktzahl urteil nota "
    "puntuación puntuacion puntaje "
    "calificación pontuação avaliação voto valutazione punteggio évaluation cijfer eindcijfer "
    "beoordeling ocena wynik оценка балл puan puanı puanım التقييم الدرجة अंक स्कोर 점수 평점 "
    "skor nilai điểm"
)
UNSPACED_KEYS = re.compile("评分|得分|分数|打分|評分|評価|評点|点数|スコア|总分|结论|점수|평점")
# These may as well name the judged item's own answer.
ANSWER_KEYS = _words("answer result label choice option output conclusion evaluation assessment")
FINAL = _words(
    "définitive final overall total revised corrected updated finale insgesamt gesamt "
    "gesamtbewertung gesamtnote gesamtpunktzahl globale global "
    "eindcijfer końcowy końcowa итоговая итог общая genel "
    "النهائية 최종 종합"
)
UNSPACED_FINAL = re.compile("最终|最終|总分|总体|综合|総合")
# Between what a score is called and its value.
LINKS = _words(
    ": = | ? is of be would will should was a an as at here therefore thus then solid strong full "
    "the stays comes to → ist lautet est es é è un una um uma eine een"
)
FILLERS = _words(
    "my the a an this for of your our i its it so response answer is weighted points own "
    "assigned awarded judge"
)
# A number under such a name is something else.
NOT_SCORES = _words(
    "confidence certainty probability threshold max maximum min minimum weight errors issues "
    "mistakes words count length id turn step draft initial initially previous original expected "
    "reference student true gold ground example format self deduction penalty possible "
    "loser worse worst initiale target passing "
    "уверенность confianza confiance konfidenz 置信度"
)

FIRST_PERSON = _words("i i'd i'll i'm my we we'd")
GIVES = _words(
    "rate rating give giving assign assigning award awarding score scoring grade say go put choose "
    "pick settle land prefer"
)
EARNS = _words(
    "get earns earning deserves deserving merits meriting warrants gets receives scores rates "
    "doy atribuo dou geef gebe vergebe donne attribue ставлю"
)
# The value is denied, only supposed, or somebody else's.
UNSETTLED = _words(
    "not never cannot no nor neither hardly without than instead from short lacks need needs "
    "needed require requires required reach achieve if unless whether had have could might may "
    "maybe perhaps possibly probably initially first tempted between either least most nearly "
    "going about almost around doubt hard unsure unclear deduct minus subtract "
    "example format nicht pas wenn wäre si se seria sería serait если бы"
)
# "With that fixed, I would give it an 8."
IF_MENDED = re.compile(
    r"\s*+(?:once|with|after)\b(?=.*(?:\bwould|'d)\b)"
    r"[^,]*\b(?:fix\w*|corrected|corrections?|addressed|added|removed|more|better|fewer)\b"
)
UNSPACED_UNSETTLED = re.compile("如果|若|不是|不到|无法|未达|なら|ではな|满分\\W*$|라면|점과|から")
REPORTS = _words(
    "says said states stated claims claimed reports reported records asks pleads requests "
    "demands wants returned returns gave given left ends ended closes contains includes quotes "
    "writes wrote shows its their his her reviewer user customer author typical earlier"
)
# What follows such a value describes a level, or makes it conditional.
SUPPOSED = re.compile(
    r"[ ,]*+(?:\?|=|表示|代表|以上|"
    r"(?:would|requires?|needs|means|indicates|denotes|represents|corresponds"
    r"|(?:is|are) (?:reserved|for|given|awarded|too|not|only|the (?:best|worst|\w+est)|best|worst)"
    r"|(?:only )?(?:if|when|unless|si|se|wenn|если)|seems too|being|deducted|off"
    r"|or (?:higher|above|more|lower))\b)"
)
CONCLUDES = _words("so overall therefore thus hence balance end ultimately finally final")
REVISES = re.compile(
    r"\b(?:wait|actually|on (?:second thought|reflection)|revis|reconsider|re-?check|correction"
    r"|too (?:harsh|generous)|i (?:overlooked|missed|misread))"
)
SECOND_THOUGHTS = re.compile(
    r"\b(?:wait[,.!:]|on second thought|make (?:that|it)|correction:|scratch that"
    r"|sorry\b|oops|i meant?\b|my (?:mistake|bad)|or rather)"
)
RETRACTS = re.compile(r"\b(?:disregard|ignore|withdraw|retract) (?:that|this|my) (?:score|rating)")

# Before any other word, a number counts something: "3 slips".
JOINING = _words(
    "because as since for but and so is seems would here overall given due on with which though "
    "although if unless in at rather です 입니다"
)
UNITS = (
    r"(?:stars?|points?|pts|punkte?n?|puntos?|pontos?|punkt\w+"
    r"|балл\w*|stell[ae]|sterne?n?|[分点點점])"
)
# "4 out of 5" and "4 von 5". Any other short word may serve, except those that make a range.
SURELY_OUT_OF = re.compile(r"/|\b(?:of|von|sur|sobre|de|su|van|op|из|з|na|z|av|af|dari|trên|من)\b")
OUT_OF = (
    r"/|out of(?: a possible)?|van de|ud af|من أصل"
    r"|(?!(?:to|or|and|bis|oder|und|ou|et|[aàoeyx])\b)[a-z]{1,5}"
    r"|[^\x00-\xbf\u2000-\uffff]{1,6}"
)
RANGE = r"-|~|to|or(?: maybe| perhaps| an?)*|and|bis|oder|ou|à|или|إلى|до|或|到|至|から"
# Where the top comes first: "5 üzerinden 4".
TOP_FIRST = (
    r"üzerinden|में से|点満点中|点満点で|点中|段階評価で|段階中|段階で"
    r"|점 만점에|점 만점 중|점 중|分中的?"
)

# What a verdict in a sentence is said of.
SUBJECTS = _words(
    "it this answer response reply submission prediction solution output statement claim summary "
    "passage document verdict"
)
BEFORE_A_LABEL = _words("is are it's a therefore thus clearly fully entirely completely indeed")
CALLED = re.compile(
    r"(?:^|\b(?:it|this) )(?:graded|marked|rated|marking it|judged) as$|\bbetter (?:\w+ )?is$"
)
WINS = re.compile(
    r" (?:wins\b|is (?:\w+ly |much |the |overall )*(?:better|superior|preferred|winner|stronger)"
    r"(?! (?:at|in|on|for)\b| \w+ed\b))"
)

WORD = re.compile(r"[^\s\d!-/:-@\[-`{-~§¶、。]+(?:'[a-z]+)?|[:=|?]")
WRAPPERS = ANSWER_KEYS | KEYS | FINAL | {"arguments", "data", "response"}

"""The words around a score, in the languages that judges commonly answer in."""

import re

from judgeviz.ingest.names import words

WORD = re.compile(r"[^\s\d!-/:-@\[-`{-~§¶、。]+(?:'[a-z]+)?")

# What a score is called.
KEYS = words(
    "score rating grade verdict judgment judgement winner preference decision classification "
    "determination bewertung gesamtbewertung gesamtnote gesamtpunktzahl punktzahl urteil nota "
    "puntuación puntuacion puntaje calificación pontuação avaliação voto valutazione punteggio "
    "évaluation cijfer eindcijfer beoordeling ocena wynik оценка балл puan puanı puanım التقييم "
    "الدرجة अंक स्कोर 점수 평점 skor nilai điểm"
)
UNSPACED_KEYS = re.compile("评分|得分|分数|打分|評分|評価|評点|点数|スコア|总分|结论|점수|평점")
# These may as well name the judged item's own answer.
ANSWER_KEYS = words("answer result label choice option output conclusion evaluation assessment")
FINAL = words(
    "définitive final overall total revised corrected updated finale insgesamt gesamt "
    "gesamtbewertung gesamtnote gesamtpunktzahl globale global eindcijfer końcowy końcowa "
    "итоговая итог общая genel النهائية 최종 종합"
)
UNSPACED_FINAL = re.compile("最终|最終|总分|总体|综合|総合")
# These add nothing to a score's name.
FILLERS = words(
    "my the a an this for of your our i its it so response is here weighted points assigned "
    "awarded judge"
)
REASONS = words(
    "reason reasons reasoning explanation rationale justification comment comments feedback "
    "critique analysis evidence notes"
)
# A number under such a name is something else.
NOT_SCORES = words(
    "confidence certainty probability threshold max maximum min minimum weight errors issues "
    "mistakes words tokens count length id turn step draft initial initially previous original "
    "expected reference student true gold ground example format self deduction penalty possible "
    "loser worse worst initiale target passing уверенность confianza confiance konfidenz 置信度"
)
# After one of these, a value is denied, only supposed, or somebody else's.
NOT_MEANT = words(
    "not never cannot than if unless had could might says said states stated "
    "claims claimed reports asks pleads requests demands wants returned returns gave ends ended "
    "contains includes quotes writes wrote shows reviewer user customer"
)
# Before any other word, a value counts or describes something: "3 slips", "no errors".
JOINING = words(
    "because as since for but and so is seems would here overall given due on with which though "
    "although if unless in at rather です 입니다"
)

"""A file to start from: every column has a name that needs no mapping."""

TEMPLATE = """\
item,judge,scale,run,score,gold_1,gold_2,text
q1,my-judge,1-5,1,4,4,5,Replace these rows with your own.
q1,my-judge,1-5,2,5,4,5,Replace these rows with your own.
q2,my-judge,1-5,1,3,2,2,Only the score column is required.
q2,my-judge,1-5,2,3,2,2,Only the score column is required.
q3,my-judge,1-5,1,2,1,,Leave a cell empty where there is no score.
q3,my-judge,1-5,2,,1,,Leave a cell empty where there is no score.
"""

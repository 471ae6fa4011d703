"""The approximate work of each step, in the unit of `ThreadPool`, which decides its threads."""

WORK_PER_ENCODED_CELL = 0.4
WORK_PER_CODE = 0.15  # to move it to the next level, and to add its row to a histogram
WORK_PER_ROW = 0.8  # to move it to a child node
WORK_PER_HISTOGRAM = 150  # to search it
WORK_PER_BIN = 0.5
WORK_PER_FETCHED_CELL = 5  # to read it, and as much again to search it

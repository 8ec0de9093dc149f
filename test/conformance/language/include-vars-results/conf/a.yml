from: beside the task

folder(queue USES store)

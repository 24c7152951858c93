folder(sandbox USES wire job)

folder(sandbox USES wire)

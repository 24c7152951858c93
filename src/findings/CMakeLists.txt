folder(findings USES reports)

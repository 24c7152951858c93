folder(findings USES job reports)

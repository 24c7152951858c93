# Written by `ranproof init --dispatch`; run that again to update it.
# ranproof dispatches this workflow to run one job under .github/ranproof/supervisor.c.
name: ranproof
run-name: ranproof ${{ inputs.id }}

on:
  workflow_dispatch:
    inputs:
      id:
        description: The id of the run in ranproof
        required: true
        type: string
      job:
        description: The job, through gzip and base64
        required: true
        type: string

env:
  JOB: ${{ inputs.job }}


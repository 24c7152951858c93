// The JSON that stands for workflows, runs and jobs, in replies and in webhooks alike.
import { nodeId, pullsAtJson, repoJson, simpleCommitJson, userJson, withLinks } from '../shapes.js';

export function workflowJson(repo, { id, name, path, state }) {
  const created = repo.gh.timestamp(repo.createdAt);
  return withLinks(repo.gh, 'workflow', {
    id,
    name,
    path,
    state,
    node_id: nodeId('W', id),
    url: `${repo.apiUrl}/actions/workflows/${id}`,
    html_url: `${repo.htmlUrl}/blob/${repo.defaultBranch}/${path}`,
    created_at: created,
    updated_at: created,
  });
}

export function runJson(run, attempt = run.latest) {
  const { gh, repo, id } = run;
  const ends = attempt.jobs.map((job) => job.reportedEnd ?? 0);
  return withLinks(gh, 'workflow-run', {
    id,
    node_id: nodeId('WFR', id),
    name: run.name,
    display_title: run.title,
    event: run.event,
    status: attempt.status,
    conclusion: attempt.conclusion,
    run_number: run.number,
    run_attempt: attempt.number,
    head_branch: run.branch,
    head_sha: run.headSha,
    head_commit: simpleCommitJson(run.commit),
    path: run.workflow.path,
    workflow_id: run.workflow.id,
    workflow_url: `${repo.apiUrl}/actions/workflows/${run.workflow.id}`,
    check_suite_id: run.checkSuiteId,
    url: `${repo.apiUrl}/actions/runs/${id}`,
    html_url: `${repo.htmlUrl}/actions/runs/${id}`,
    previous_attempt_url: null,
    created_at: gh.timestamp(run.createdAt),
    run_started_at: gh.timestamp(attempt.startedAt),
    updated_at: gh.timestamp(Math.max(attempt.updatedAt, ...ends)),
    actor: userJson(gh, run.actor),
    triggering_actor: userJson(gh, run.actor),
    pull_requests: pullsAtJson(repo, run.headSha),
    repository: repoJson(repo),
    head_repository: repoJson(repo),
  });
}

function stepJson(gh, { name, number, status, conclusion, startedAt, finishedAt }) {
  const times = { started_at: gh.timestamp(startedAt), completed_at: gh.timestamp(finishedAt) };
  return { name, number, status, conclusion, ...times };
}

// A job that ended without ever having a runner reports runner 0.
function runnerJson({ runner, status }) {
  const [id, name] = status === 'completed' ? [0, ''] : [null, null];
  const group = runner?.environment === 'self-hosted' ? 'Default' : 'GitHub Actions';
  return {
    runner_id: runner?.id ?? id,
    runner_name: runner ? `runner-${runner.id}` : name,
    runner_group_id: runner ? 0 : id,
    runner_group_name: runner ? group : name,
  };
}

export function jobJson(job) {
  const { gh, run, id } = job;
  const { apiUrl, htmlUrl } = run.repo;
  return {
    id,
    node_id: nodeId('CR', id),
    run_id: run.id,
    run_attempt: job.attempt,
    run_url: `${apiUrl}/actions/runs/${run.id}`,
    workflow_name: run.name,
    head_branch: run.branch,
    head_sha: run.headSha,
    url: `${apiUrl}/actions/jobs/${id}`,
    html_url: `${htmlUrl}/actions/runs/${run.id}/job/${id}`,
    check_run_url: `${apiUrl}/check-runs/${id}`,
    name: job.name,
    status: job.status,
    conclusion: job.conclusion,
    created_at: gh.timestamp(job.queuedAt),
    started_at: gh.timestamp(job.startedAt ?? job.queuedAt),
    completed_at: gh.timestamp(job.reportedEnd),
    steps: job.steps.map((step) => stepJson(gh, step)),
    labels: job.labels,
    ...runnerJson(job),
  };
}

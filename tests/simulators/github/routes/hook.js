// The App's webhook: its settings, and its deliveries.
import { found, ok, pageSize, Refusal } from '../reply.js';

const OUTCOMES = {
  success: (status) => status >= 200 && status < 400,
  failure: (status) => status >= 400,
};

function statusText({ status, error }) {
  if (status === null) return error === 'timed out' ? error : 'failed to connect to host';
  return status < 300 ? 'OK' : `Invalid HTTP Response: ${status}`;
}

function deliveryJson(gh, delivery) {
  const { id, guid, event, action, payload, redelivery, sentAt, finishedAt } = delivery;
  return {
    id,
    guid,
    event,
    redelivery,
    action: action ?? null,
    delivered_at: gh.timestamp(finishedAt),
    duration: (finishedAt - (sentAt ?? finishedAt)) / 1000,
    status: statusText(delivery),
    status_code: delivery.status ?? 0,
    installation_id: payload.installation?.id ?? null,
    repository_id: payload.repository?.id ?? null,
    throttled_at: null,
  };
}

// Returns the id of the delivery with which the previous page ended.
function readCursor(cursor) {
  if (cursor === undefined) return Infinity;
  if (!/^v1_\d+$/.test(cursor)) throw new Refusal(400, 'Invalid cursor', { violation: true });
  return Number(cursor.slice('v1_'.length));
}

// A delivery is listed once its outcome is known.
function listDeliveries({ gh, query, canonicalUrl }) {
  const before = readCursor(query.cursor);
  const deliveries = gh.webhooks.deliveries
    .filter(({ id, finishedAt }) => finishedAt !== null && id < before)
    .filter(({ status }) => !query.status || OUTCOMES[query.status](status))
    .reverse();
  const shown = deliveries.slice(0, pageSize(query));
  const json = shown.map((delivery) => deliveryJson(gh, delivery));
  if (shown.length === deliveries.length) return ok(json);

  const next = new URL(canonicalUrl);
  next.searchParams.set('cursor', `v1_${shown.at(-1).id}`);
  return ok(json, { link: `<${next}>; rel="next"` });
}

function redeliver({ gh: { webhooks }, params }) {
  webhooks.redeliver(found(webhooks.deliveries.find(({ id }) => id === params.delivery_id)));
  return { status: 202, json: {} };
}

function getConfig({ gh: { webhooks } }) {
  return ok({
    url: webhooks.url ?? undefined,
    content_type: webhooks.contentType,
    secret: webhooks.secret ? '********' : undefined,
    insecure_ssl: '0',
  });
}

export const hookRoutes = {
  'apps/get-webhook-config-for-app': { as: 'jwt', answer: getConfig },
  'apps/list-webhook-deliveries': { as: 'jwt', answer: listDeliveries },
  'apps/redeliver-webhook-delivery': { as: 'jwt', answer: redeliver },
};

#include "github_app/inbox.h"

#include <errno.h>

#include "base/lock.h"
#include "store/deliveries.h"

int pending_deliveries_store(struct service *service, struct pending_delivery *first,
			     struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };

	if (transaction_begin(&transaction, service->db, DURABLE, err) < 0)
		return -1;
	for (struct pending_delivery *each = first; each; each = each->next) {
		int is_new = delivery_insert(service->db, each->guid, each->digest, err);

		if (is_new < 0 ||
		    (is_new && service_add_work(service, DELIVERY_WORK, each->guid, each->repo,
						each->payload, each->wait_ms, err) < 0))
			return -1;
		each->is_new = is_new;
	}
	return transaction_commit(&transaction, err);
}

/* Waits for deliveries, and takes them all. Returns NULL once the inbox is stopping. */
static struct pending_delivery *take_batch(struct inbox *inbox)
{
	LOCK(&inbox->lock);

	while (!inbox->queue && !inbox->stopping)
		pthread_cond_wait(&inbox->changed, &inbox->lock);
	inbox->end = &inbox->queue;
	return steal(inbox->queue);
}

/* A delivery's owner may free it as soon as this function lets go of the lock. */
static void finish_batch(struct inbox *inbox, struct pending_delivery *batch,
			 const struct error *fault)
{
	LOCK(&inbox->lock);

	for (struct pending_delivery *each = batch; each; each = each->next) {
		each->done = true;
		if (fault)
			*(each->fault = xcalloc(1, sizeof(*fault))) = *fault;
		notifier_announce(inbox->service->notifier, each->guid, false);
	}
	pthread_cond_broadcast(&inbox->changed);
}

static void *run_inbox(void *context)
{
	struct inbox *inbox = context;
	struct pending_delivery *batch;
	struct error err;

	while ((batch = take_batch(inbox)))
		finish_batch(inbox, batch,
			     pending_deliveries_store(inbox->service, batch, &err) < 0 ? &err
										       : NULL);
	return NULL;
}

int inbox_start(struct inbox *inbox, struct service *service, struct error *err)
{
	*inbox = (struct inbox){ service, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
				 .end = &inbox->queue };
	if ((errno = pthread_create(&inbox->thread, NULL, run_inbox, inbox)) != 0)
		return error_sys(err, "cannot start a thread");
	inbox->started = true;
	return 0;
}

void inbox_add(struct inbox *inbox, struct pending_delivery *pending)
{
	LOCK(&inbox->lock);

	pending->inbox = inbox;
	*inbox->end = pending;
	inbox->end = &pending->next;
	pthread_cond_broadcast(&inbox->changed);
}

bool pending_delivery_is_done(const struct pending_delivery *pending)
{
	LOCK(&pending->inbox->lock);

	return pending->done;
}

int pending_delivery_await(const struct pending_delivery *pending, struct error *err)
{
	LOCK(&pending->inbox->lock);

	while (!pending->done)
		pthread_cond_wait(&pending->inbox->changed, &pending->inbox->lock);
	if (!pending->fault)
		return pending->is_new;
	*err = *pending->fault;
	return -1;
}

void pending_delivery_release(struct pending_delivery *pending)
{
	struct error ignored;

	if (pending->inbox)
		pending_delivery_await(pending, &ignored);
	free(pending->guid);
	free(pending->digest);
	free(pending->repo);
	free(pending->payload);
	free(pending->fault);
	*pending = (struct pending_delivery){ 0 };
}

void inbox_release(struct inbox *inbox)
{
	if (!inbox->started)
		return;
	pthread_mutex_lock(&inbox->lock);
	inbox->stopping = true;
	pthread_cond_broadcast(&inbox->changed);
	pthread_mutex_unlock(&inbox->lock);
	pthread_join(inbox->thread, NULL);
	inbox->started = false;
}

#include "server/host/mailbox.h"

cz_letter *cz_letter_create(cz_letter letter)
{
    cz_letter *copy = cz_allocate(1, sizeof *copy);
    if (copy) {
        *copy = letter;
        copy->message = letter.message ? cz_message_retain(letter.message) : NULL;
    }
    return copy;
}

void cz_letter_free(cz_letter *letter)
{
    if (letter->job) {
        letter->job->destroy(letter->job);
    }
    cz_message_release(letter->message);
    cz_free(letter->text);
    cz_free(letter);
}

void cz_mailbox_post(cz_mailbox *mailbox, cz_letter *letter)
{
    letter->next = NULL;
    mailbox->progress.given++;
    uv_mutex_lock(&mailbox->lock);
    *(mailbox->first ? &mailbox->last->next : &mailbox->first) = letter;
    mailbox->last = letter;
    uv_mutex_unlock(&mailbox->lock);
    uv_cond_signal(&mailbox->filled);
}

cz_letter *cz_mailbox_take(cz_mailbox *mailbox, bool wait)
{
    uv_mutex_lock(&mailbox->lock);
    while (wait && !mailbox->first && !mailbox->closed) {
        uv_cond_wait(&mailbox->filled, &mailbox->lock);
    }
    cz_letter *letter = mailbox->closed ? NULL : mailbox->first;
    if (letter) {
        mailbox->first = letter->next;
    }
    uv_mutex_unlock(&mailbox->lock);
    return letter;
}

void cz_mailbox_close(cz_mailbox *mailbox)
{
    uv_mutex_lock(&mailbox->lock);
    mailbox->closed = true;
    uv_mutex_unlock(&mailbox->lock);
    uv_cond_broadcast(&mailbox->filled);
}

void cz_mailbox_free(cz_mailbox *mailbox)
{
    while (mailbox->first) {
        cz_letter *letter = mailbox->first;
        mailbox->first = letter->next;
        cz_letter_free(letter);
    }
    uv_cond_destroy(&mailbox->filled);
    uv_mutex_destroy(&mailbox->lock);
}

// The form that trades a token for a session.
import { Problem, signIn } from './api.js';
import { fill, h, heading } from './dom.js';

/**
 * @param {() => void} proceed
 * @param {string} [why] what went wrong with the last credential
 */
export function signInPage(proceed, why) {
  const token = h('input', {
    id: 'token', type: 'password', placeholder: 'rp_…', autocomplete: 'current-password', required: true, autofocus: true,
  });
  const fault = h('p', { class: 'notice bad', role: 'alert' }, why);
  /** @param {SubmitEvent} event */
  const submit = async (event) => {
    event.preventDefault();
    try {
      await signIn(token.value.trim());
      proceed();
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      fill(fault, error.message);
      token.select();
    }
  };
  return [
    h('form', { class: 'card sign-in', submit },
      heading('Sign in'),
      fault,
      h('input', { autocomplete: 'username', value: 'ranproof', hidden: true }), // for password managers
      h('label', { for: 'token' }, 'Token'),
      token,
      h('button', { class: 'primary' }, 'Sign in'),
      h('p', { class: 'muted' }, 'To make one, run this where the service is installed:'),
      h('pre', {}, 'ranproof token create --name me --scope admin')),
  ];
}

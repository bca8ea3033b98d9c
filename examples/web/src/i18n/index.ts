import { makeVar } from '@apollo/client';
import { useReactiveVar } from '@apollo/client/react';
import { en } from './en';
import { zh } from './zh';

export type Messages = typeof en;

const preferredTags = [localStorage.getItem('language') ?? '', ...navigator.languages];
const messagesVar = makeVar(preferredTags.find((tag) => /^(en|zh)\b/.test(tag))?.startsWith('zh') ? zh : en);
document.documentElement.lang = messagesVar().language;

export const useMessages = () => useReactiveVar(messagesVar);

export function toggleLanguage() {
  const { language } = messagesVar(messagesVar() === en ? zh : en);
  document.documentElement.lang = language;
  localStorage.setItem('language', language);
}

export function formatTime(timestamp: string) {
  return new Date(timestamp).toLocaleString(messagesVar().language, { dateStyle: 'medium', timeStyle: 'short' });
}

// Formats a wait as "in 15 minutes", rounded up.
export function formatWait(seconds: number) {
  const format = new Intl.RelativeTimeFormat(messagesVar().language);
  return seconds < 60 ? format.format(seconds, 'second') : format.format(Math.ceil(seconds / 60), 'minute');
}

// A cron line has nowhere else to keep a password, so its command is shown with anything like one taken out.

const HIDDEN = '***';
const SECRET_NAME = String.raw`[\w.-]{0,60}(?:token|secret|pass|pwd|key|auth|credential|cookie|session|signature|hook|dsn|_pat\b|_pw\b)[\w.-]{0,60}`;
const VALUE = String.raw`(?:\\?"[^"]*"|'[^']*'|[^\s"';|&]+)+`;

/** The first group of each stays, and the rest goes. */
const SECRETS = [
  String.raw`(\b(?:authorization|cookie|x-[\w-]+|${SECRET_NAME}):\s*)[^"'\n]+`,
  String.raw`(\b(?:bearer|basic)\s+)[^\s"']+`,
  String.raw`(\\?["']${SECRET_NAME}\\?["']\s*:\s*)(?:\\?"[^"]*"|'[^']*')`,
  String.raw`(\b${SECRET_NAME}=)${VALUE}`,
  String.raw`((?:^|\s)--?${SECRET_NAME}\s+)(?!-)${VALUE}`,
  String.raw`(\b(?:curl|wget|http)\b[^|;]*?\s(?:-u\s*|--(?:proxy-)?user[\s=]+))${VALUE}`,
  String.raw`(\b(?:mysql\w*|mariadb[\w-]*|mongo\w*|sshpass|login)\b[^|;]*?\s-p\s*)${VALUE}`,
  String.raw`(\bredis-cli\b[^|;]*?\s-a\s*)${VALUE}`,
  String.raw`(\b(?:echo|printf)\s+)${VALUE}(?=\s*\|[^|]*(?:login|pass|secret|token|sudo))`,
].map((form) => new RegExp(form, 'gi'));

/** The whole path of a hook is its password, so only one that is plainly a health check or the like is shown. */
function redactUrl(url: string): string {
  const [, scheme, user, host, rest = ''] = /^(\w+:\/\/)(.*@)?([^/?#]*)(.*)$/.exec(url) ?? [];
  return `${scheme}${user ? `${HIDDEN}@` : ''}${host}${/^\/?[a-z]{0,10}\/?$/.test(rest) ? rest : `/${HIDDEN}`}`;
}

function looksRandom(word: string): boolean {
  if (/^(gh[pousr]_|github_pat_|glpat-|xox[a-z]-|sk[-_]|AKIA|eyJ)/.test(word)) return true;
  const mixed = (part: string): boolean => /\d/.test(part) && /[a-z]/i.test(part);
  return word.split(/[-_]/).some((part) => (part.length >= 12 && mixed(part)) || part.length >= 24);
}

export function redact(command: string): string {
  let text = command.replace(/\b\w{1,20}:\/\/[^\s"']+/g, redactUrl);
  for (const form of SECRETS) text = text.replace(form, `$1${HIDDEN}`);
  const secretName = new RegExp(`^${SECRET_NAME}$`, 'i');
  for (const [name, value = ''] of Object.entries(process.env)) {
    if (value.length >= 8 && !value.startsWith('/') && secretName.test(name)) text = text.replaceAll(value, HIDDEN);
  }
  return text.replace(/[\w+-]{12,}/g, (word) => (looksRandom(word) ? HIDDEN : word));
}

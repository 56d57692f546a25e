// `reel dap`, as an editor uses it.
const assert = require('node:assert/strict');
const { execFileSync, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { after, test } = require('node:test');
const { DebugClient } = require('@vscode/debugadapter-testsupport');

const root = path.join(__dirname, '../..');
const scratch = fs.mkdtempDisposableSync(path.join(os.tmpdir(), 'déjà vu '));
after(() => scratch.remove());

function record(source) {
  const program = path.join(fs.mkdtempSync(path.join(scratch.path, 'run')), 'program');
  execFileSync(source.endsWith('.c') ? 'reel-cc' : 'reel-c++', ['-O2', source, '-o', program]);
  spawnSync('reel', ['record', '-o', `${program}.reel`, '--', program]);
  return `${program}.reel`;
}

const lineOf = (source, text) => fs.readFileSync(source, 'utf8').split('\n').findIndex((line) => line.includes(text)) + 1;

class Editor extends DebugClient {
  static async start(context) {
    const editor = new Editor('reel', 'dap', 'reel');
    editor.defaultTimeout = 60_000;
    editor.lines = [];
    editor.on('output', (event) => editor.lines.push(event.body.output));
    await editor.start();
    context.after(() => editor.stop());
    await editor.initializeRequest();
    return editor;
  }

  static async open(context, configuration) {
    const editor = await Editor.start(context);
    await Promise.all([editor.waitForEvent('initialized'), editor.launchRequest(configuration)]);
    await editor.go('configurationDone');
    return editor;
  }

  async ask(command, args) {
    return (await this.send(command, args)).body;
  }

  async go(command) {
    const [event] = await Promise.all([this.waitForEvent('stopped'), this.send(command, { threadId: this.stopped?.threadId })]);
    this.stopped = event.body;
    this.frames = (await this.ask('stackTrace', { threadId: this.stopped.threadId })).stackFrames;
    return this.frames[0]?.line;
  }

  async value(expression, frame = 0) {
    return (await this.ask('evaluate', { expression, frameId: this.frames[frame].id })).result;
  }

  async rows(parent, more = {}) {
    return (await this.ask('variables', { variablesReference: parent.variablesReference, ...more })).variables;
  }

  async locals() {
    return this.rows((await this.ask('scopes', { frameId: this.frames[0].id })).scopes[0]);
  }

  async breakAt(source, ...breakpoints) {
    return (await this.ask('setBreakpoints', { source: { path: source }, breakpoints })).breakpoints;
  }

  async watch(what, accessType = 'write') {
    const { dataId } = await this.ask('dataBreakpointInfo', what);
    await this.ask('setDataBreakpoints', { breakpoints: [{ dataId, accessType }] });
  }
}

const queue = path.join(root, 'samples/hunts/off_by_one.c');
const queueDump = record(queue);

for (const [source, owner, field, cause] of [
  [queue, 'job', 'floor', 'job->title[length] = 0'],
  [path.join(root, '../shared/hunts/off_by_one.c'), 's', 'sink_id', 's->name[n] ='],
]) {
  test(`a data breakpoint on ${field} leads back from the crash to the overrun`, { skip: !fs.existsSync(source) }, async (context) => {
    const editor = await Editor.open(context, { dump: record(source) });
    assert.equal(editor.stopped.reason, 'exception');
    assert.match(editor.stopped.description, /SIGSEGV/);
    assert.equal(editor.frames[0].source.path, source);
    const pointer = (await editor.locals()).find((row) => row.name === owner);
    assert.match((await editor.rows(pointer)).find((row) => row.name === field).value, /^0\b/);
    await editor.watch({ variablesReference: pointer.variablesReference, name: field });
    assert.equal(await editor.go('reverseContinue'), lineOf(source, cause));
    assert.equal(editor.stopped.reason, 'data breakpoint');
    assert.notEqual(await editor.value(`(int)${owner}->${field}`), '0');
  });
}

test('conditions hold in both directions, and steps stop at breakpoints', async (context) => {
  const editor = await Editor.open(context, { dump: queueDump });
  const line = lineOf(queue, 'retitle(job, edit');
  await editor.breakAt(queue, { line, condition: 'edit % 20000 == 5' });
  for (const [command, edit] of [['reverseContinue', '40005'], ['reverseContinue', '20005'], ['continue', '40005']]) {
    assert.equal(await editor.go(command), line);
    assert.equal(await editor.value('edit'), edit);
  }
  assert.equal(await editor.go('next'), line + 1);
  assert.equal(await editor.go('stepBack'), line);
  assert.equal(await editor.go('stepIn'), lineOf(queue, 'strlen'));
  assert.equal(await editor.value('edit', 1), '40005');
  assert.equal(await editor.go('stepOut'), line + 1);
  await editor.go('stepBack');
  const [inner] = await editor.breakAt(queue, { line: lineOf(queue, 'memcpy') });
  assert.equal(await editor.go('next'), inner.line);
  assert.deepEqual(editor.stopped.hitBreakpointIds, [inner.id]);
  await editor.breakAt(queue);
  await editor.go('continue');
  assert.equal(editor.stopped.reason, 'exception');
});

test('a local without an address can be watched', async (context) => {
  const editor = await Editor.open(context, { dump: queueDump, at: 'retitle#4322' });
  await editor.go('next');
  await editor.watch({ frameId: editor.frames[0].id, name: 'length' });
  assert.equal(await editor.go('continue'), lineOf(queue, 'length = TITLE_SIZE'));
});

test('function and exception breakpoints, log points, output and long containers', async (context) => {
  const source = path.join(root, 'samples/hunts/wrong_total.cpp');
  const editor = await Editor.open(context, { dump: record(source) });
  await editor.ask('setFunctionBreakpoints', { breakpoints: [{ name: 'TicketOffice::sell', condition: 'zones == 9 && voucher != 0' }] });
  await editor.go('continue');
  assert.equal(await editor.value('trip', 1), '3010');
  await editor.ask('setExceptionBreakpoints', { filters: ['thrown'] });
  for (const [command, trip] of [['continue', '3010'], ['continue', '3508']]) {
    assert.equal(await editor.go(command), lineOf(source, 'throw'));
    assert.equal(await editor.value('trip', 2), trip);
  }
  await editor.go('reverseContinue');
  assert.equal(await editor.value('trip', 2), '3010');
  const charged = await editor.ask('evaluate', { expression: 'charged', frameId: editor.frames[2].id });
  assert.equal(charged.indexedVariables, 5000);
  assert.deepEqual((await editor.rows(charged, { filter: 'indexed', start: 3008, count: 2 })).map((row) => [row.name, row.value]), [['[3008]', '-1'], ['[3009]', '390']]);

  await editor.ask('setExceptionBreakpoints', { filters: ['uncaught'] });
  await editor.breakAt(source, { line: lineOf(source, 'got >= 0'), condition: 'trip == 3106 || trip == 3108', logMessage: 'trip {trip}: {got}!' });
  await editor.go('continue');
  assert.deepEqual(editor.lines, ['trip 3106: 450!\n', 'trip 3107 cost 470\n', 'trip 3108: 210!\n']);
  assert.match(editor.stopped.description, /exit status 0/);
});

test('a file counts only if it has the recorded lines, wherever it is', async (context) => {
  const [built, moved] = ['built', 'moved'].map((name) => path.join(fs.mkdtempSync(path.join(scratch.path, name)), 'queue.c'));
  const text = fs.readFileSync(queue, 'utf8');
  fs.writeFileSync(built, text);
  const dump = record(built);
  fs.writeFileSync(built, `\n${text}`);
  fs.writeFileSync(moved, `\uFEFF${text.replaceAll('\n', '\r\n')}`);
  const editor = await Editor.open(context, { dump });
  assert.equal(editor.frames[0].source.path, undefined);
  assert.equal((await editor.ask('source', { sourceReference: editor.frames[0].source.sourceReference })).content, text);
  assert.match((await editor.breakAt(built, { line: 27 }))[0].message, /differs from the file that was recorded/);
  await editor.breakAt(moved, { line: 27 });
  assert.equal(await editor.go('reverseContinue'), 27);
  assert.equal(editor.frames[0].source.path, moved);
});

test('mistakes get messages, and the session goes on', async (context) => {
  const editor = await Editor.start(context);
  await assert.rejects(editor.ask('threads'), /no dump is open/);
  await assert.rejects(editor.launchRequest({ dump: queue }), /not a Reel dump/);
  await editor.launchRequest({ dump: queueDump });
  await editor.go('configurationDone');
  await assert.rejects(editor.value('nowhere'), /nothing is named 'nowhere'/);
  await assert.rejects(editor.ask('stackTrace', { threadId: 'one' }), /wrong arguments/);
  await assert.rejects(editor.ask('variables', { variablesReference: 999 }), /not of this moment/);
  await assert.rejects(editor.ask('setVariable', {}), /does not take 'setVariable'/);
  const refused = await editor.breakAt(queue, { line: 1 }, { line: 27, condition: 'lenght > 3' });
  assert.deepEqual(refused.map((one) => one.verified), [false, false]);
  assert.match(refused[1].message, /lenght/);
  assert.equal(await editor.value('out'), 'nullptr');
});

test('other input than the protocol is refused by name', () => {
  const deep = `{"command":"threads","arguments":${'['.repeat(100_000)}${']'.repeat(100_000)}}`;
  assert.equal(spawnSync('reel', ['dap'], { input: `Content-Length: ${deep.length}\r\n\r\n${deep}` }).status, 0);
  for (const input of ['Content-Length: 2\r\n\r\n[]', 'Content-Length: 99999999999\r\n\r\n', 'x'.repeat(1000)]) {
    const done = spawnSync('reel', ['dap'], { input, encoding: 'utf8' });
    assert.equal(done.status, 2);
    assert.match(done.stderr, /^reel: /);
  }
});

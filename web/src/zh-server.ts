// Chinese for what belay's core and ssh word in English. This only rewords: what is not listed is shown as it came.
// {0} stands for a name, which is kept, and [0] for a clause, which is translated in turn. The first match wins.

/** What a program does. These come alone, or after the program's name. */
const effects: Record<string, string> = {
  "acts on a database": "会操作数据库",
  "acts on another machine": "会操作另一台机器",
  "acts on other terminals": "会影响其他终端",
  "acts on the system beyond the workspace": "会影响工作区之外的系统",
  "attaches to a process": "会附加到进程",
  "calls an outside tool": "会调用外部工具",
  "can cut this machine off the network": "可能使这台机器断网",
  "can destroy data or keep the machine from starting": "可能毁坏数据或使机器无法启动",
  "can destroy data or lock people out": "可能毁坏数据或使他人无法登录",
  "can destroy history on the remote": "可能毁坏远程仓库的历史",
  "can halt the machine": "可能使机器停机",
  "changes a cluster": "会更改集群",
  "changes a disk's partitions": "会更改磁盘分区",
  "changes a public registry": "会更改公共软件仓库",
  "changes a remote repository": "会更改远程仓库",
  "changes a service": "会更改服务",
  "changes containers": "会更改容器",
  "changes files": "会修改文件",
  "changes files that the text does not name": "会修改命令中未写明的文件",
  "changes files' attributes": "会修改文件属性",
  "changes how the program starts": "会改变程序的启动方式",
  "changes installed packages": "会更改已安装的软件包",
  "changes scheduled jobs": "会更改计划任务",
  "changes something in a remote service": "会更改远程服务中的内容",
  "changes the firewall": "会更改防火墙",
  "changes the network's settings": "会更改网络设置",
  "changes the repository": "会更改仓库",
  "changes the system": "会更改系统",
  "closes connections": "会关闭连接",
  "copies raw data": "会复制原始数据",
  "destroys containers' data": "会销毁容器的数据",
  "destroys part of a cluster": "会销毁集群的一部分",
  "destroys something in a remote service": "会销毁远程服务中的内容",
  "destroys stored data": "会销毁已存储的数据",
  "erases a disk": "会抹掉磁盘",
  "hands a shell to another machine": "会把终端交给另一台机器",
  "is not a program that belay knows": "不是 belay 认识的程序",
  "may write outside the repository": "可能写入仓库之外",
  "only asks a service that you have set up": "只会查询你已配置的服务",
  "removes every scheduled job": "会删除所有计划任务",
  "removes what the system needs": "会删除系统必需的内容",
  "runs a download as a script": "会把下载的内容当作脚本执行",
  "runs a script, whose effects the text does not show": "会运行脚本，从命令看不出其影响",
  "runs code that the text does not show": "会运行命令中看不到的代码",
  "runs its input as a script": "会把输入当作脚本执行",
  "serves files on the network": "会在网络上提供文件",
  "sets the clock": "会设置系统时间",
  "shows credentials": "会显示凭据",
  "signals every process": "会向所有进程发送信号",
  "signals init or every process": "会向 init 或所有进程发送信号",
  "signals processes": "会向进程发送信号",
  "stops the machine": "会关闭机器",
  "uses the network": "会使用网络",
  "writes through a link that the command itself makes": "会通过命令自己创建的链接写入",
  "changes all of [0]": "会修改 [0] 的全部内容",
  "changes files in {0}": "会修改 {0} 中的文件",
  "changes {0}": "会修改 {0}",
  "erases the disk {0}": "会抹掉磁盘 {0}",
  "overwrites the device {0}": "会覆盖设备 {0}",
  "reads {0}": "会读取 {0}",
  "wipes [0]": "会清空[0]",
};

const clauses: Record<string, string> = {
  // Reasons
  "[0], and it cannot be confined here": "[0]，且在此处无法隔离运行",
  "[0], and undo would not cover all of it": "[0]，且无法完全撤销",
  "[0], and that is over the snapshot budget": "[0]，且超出了快照的容量上限",
  "[0], and part of the command needs the real shell, so it cannot be confined": "[0]，且部分命令需要真实的终端，无法隔离运行",
  "[0], outside the workspace": "[0]（位于工作区之外）",
  "[0], which holds credentials": "[0]（其中含有凭据）",
  "[0], which changes your later commands": "[0]，这会影响你之后的命令",
  "[0], without which the machine may not start or let you in": "[0]，缺少它机器可能无法启动或登录",
  "[0]: a file that runs later": "[0]（此文件之后会被执行）",
  "[0]: belay's own settings": "[0]（belay 自身的设置）",
  "[0]: git's hooks or configuration": "[0]（git 的钩子或配置）",
  "a home directory": "主目录",
  "the whole file system": "整个文件系统",
  "the system's {0}": "系统目录 {0}",
  "a redirect": "重定向",
  "only reads": "只读取",
  "it is a fork bomb": "这是 fork 炸弹",
  "it runs as another user, through {0}": "通过 {0} 以其他用户身份运行",
  "it runs a file in the shell itself": "在当前终端中直接执行文件",
  "it sets {0}": "设置 {0}",
  "it uses {0}": "使用 {0}",
  "it defines the function {0}": "定义函数 {0}",
  "it failed while confined ({0})": "隔离运行时失败（{0}）",
  "this runs it again, unconfined": "现在将不加隔离地重新运行",
  "the policy asks for everything": "当前策略要求所有操作都经批准",
  "the policy is deny-all": "当前策略禁止一切操作",
  "the rule {0} asks for it": "规则 {0} 要求批准",
  "the rule {0} denies it": "规则 {0} 禁止此操作",
  "you rejected an earlier step": "你拒绝过之前的一个步骤",
  "plan mode changes nothing": "计划模式下不做任何改动",

  // What undo covers, and what it did
  "changes outside the workspace that its text does not name": "工作区之外、命令中未写明的改动",
  "files that its text does not name": "命令中未写明的文件",
  "the change to the shell": "对终端状态的更改",
  "what it does in the background": "它在后台所做的事",
  "a temporary file": "一个临时文件",
  "undo is off": "撤销功能已关闭",
  "[0] ({1} paths)": "[0]（共 {1} 个路径）",
  "[0] ({1} actions)": "[0]（共 {1} 个操作）",
  "modified {0}": "已修改 {0}",
  "created {0}": "已新建 {0}",
  "deleted {0}": "已删除 {0}",
  "restored {0}": "已恢复 {0}",
  "removed {0}": "已移除 {0}",
  "undid {0}: {1}": "已撤销 {0}：{1}",
  "redid {0}: {1}": "已重做 {0}：{1}",
  "partly undid {0}: {1}": "已部分撤销 {0}：{1}",
  "partly redid {0}: {1}": "已部分重做 {0}：{1}",
  "could not undo {0}: {1}": "未能撤销 {0}：{1}",
  "could not redo {0}: {1}": "未能重做 {0}：{1}",
  "no file to take back": "没有可撤销的文件",
  "merged, keeping later edits: {0}": "已合并，并保留之后的修改：{0}",
  "overwrote later changes: {0}": "已覆盖之后的改动：{0}",
  "conflict, left as it is: [0]": "有冲突，保持原样：[0]",
  "not taken back: {0}: [1]": "未能撤销：{0}：[1]",
  "{0} (it was changed since)": "{0}（之后被修改过）",
  "{0} (it was deleted since)": "{0}（之后被删除了）",
  "{0} (it was made anew since)": "{0}（之后被重新创建）",
  "belay redo brings the overwritten versions back": "“重做”可找回被覆盖的版本",

  // Questions
  "yes": "是",
  "no": "否",
  "wait": "继续等待",
  "leave it in the background": "转到后台",
  "stop it": "停止",
  "Is this a command or a task?": "这是命令还是任务？",
  "run it as a command": "作为命令执行",
  "give it to the model": "交给模型",
  "{0}'s password:": "{0} 的密码：",
  "({0}) Password:": "{0} 的密码：",
  "({0}) Verification code:": "{0} 的验证码：",
  "sudo password of {0} on {1}, for undo to reach root's files:": "{0} 在 {1} 上的 sudo 密码（供撤销功能访问 root 的文件）：",
  "sudo password of {0} on {1}, for what this command runs:": "{0} 在 {1} 上的 sudo 密码（供此命令使用）：",
  "sudo password of {0} on {1}:": "{0} 在 {1} 上的 sudo 密码：",
  "Enter passphrase for key {0}:": "私钥 {0} 的口令：",
  "Enter passphrase for {0}:": "私钥 {0} 的口令：",
  "The authenticity of host {0} can't be established.": "无法确认主机 {0} 的身份。",
  "{0} key fingerprint is {1}": "{0} 密钥指纹为 {1}",
  "{0} key fingerprint is: {1}": "{0} 密钥指纹为 {1}",
  "This key is not known by any other names.": "此密钥未以其他名称出现过。",
  "Are you sure you want to continue connecting?": "确定要继续连接吗？",
  "Remember the password of {0} in the system's keyring?": "将 {0} 的密码保存到系统密钥环？",
  "The command is still running, and its {0} are up.": "命令仍在运行，{0} 的时限已到。",
  "The task has taken {0} turns. Go on?": "任务已进行 {0} 轮，是否继续？",
  "Which model should belay use?": "belay 应使用哪个模型？",
  "A local model that belay sets up": "由 belay 安装的本地模型",
  "{0} key (not shown):": "{0} 密钥（不会显示）：",
  "Keep this key for later runs?": "保存此密钥供以后使用？",
  "Download {0} from Hugging Face into {1}?": "从 Hugging Face 下载 {0} 到 {1}？",

  // Notices and errors
  "the link to {0} was lost": "与 {0} 的连接已断开",
  "the outcome of {0} is unknown, and it will not be run again": "{0} 的结果未知，且不会再次运行",
  "reconnecting to {0} (Ctrl+C gives up)": "正在重新连接 {0}（按 Ctrl+C 放弃）",
  "reconnected to {0}": "已重新连接到 {0}",
  "back on this machine": "已回到本机",
  "cannot reach {0}: [1]": "无法连接 {0}：[1]",
  "check the user name, and the key or password": "请检查用户名，以及密钥或密码",
  "the shell is running {0}": "终端正在运行 {0}",
  "end that first, or use another shell": "请先结束它，或使用另一个终端",
  "it timed out after {0} and was stopped": "运行 {0} 后超时，已被停止",
  "this tab is busy with a task": "此标签页正在执行任务",
  "wait for it, or stop it": "请等待完成，或停止它",
  "uploading {0}": "正在上传 {0}",
  "downloading {0}": "正在下载 {0}",
  "a file in the editor can be {0} at most": "编辑器最大只能打开 {0} 的文件",
  "an upload can be {0} at most": "上传的文件最大为 {0}",
  "{0} is not UTF-8 text with one kind of line end": "{0} 不是换行符统一的 UTF-8 文本",
  "download it, or use the shell": "请下载它，或使用终端",
  "{0} exists already": "{0} 已存在",
  "choose another name": "请换一个名称",
  "{0} has changed since you opened it, so it was left alone": "{0} 在你打开之后被修改过，因此未保存",
  "copy your text, and open the file again": "请复制你的内容，然后重新打开文件",
  "{0}: no such file or directory": "{0}：文件或目录不存在",
  "{0}: permission denied": "{0}：没有权限",
};

const slot = /([{[])(\d)[}\]]/g;
const maxClause = 600;

/** Gives a function that translates by one table. A phrase with no slot goes before any that has one. */
function translator(table: Record<string, string>): (text: string) => string | undefined {
  const exact = new Map(Object.entries(table));
  const patterns = [...exact].filter(([english]) => english.search(slot) >= 0).map(([english, chinese]) => {
    const literals = english.split(/[{[]\d[}\]]/).map((part) => part.replace(/[.?()+]/g, "\\$&"));
    return { pattern: new RegExp(`^${literals.join("(.+?)")}$`), chinese };
  });
  return (text) => {
    if (exact.has(text)) return exact.get(text);
    const found = patterns.find(({ pattern }) => pattern.test(text));
    const values = found?.pattern.exec(text)?.slice(1) ?? [];
    return found?.chinese.replace(slot, (_, bracket: string, i: string) => (bracket === "[" ? clause : String)(values[Number(i)] ?? ""));
  };
}

const [byClause, byEffect] = [translator(clauses), translator(effects)];

function clause(text: string): string {
  const whole = byClause(text) ?? byEffect(text);
  if (whole) return whole;
  const words = text.split(" ");
  // A program's name is up to three words long, as in "gh repo delete".
  for (const n of [1, 2, 3]) {
    const [subject, effect] = [words.slice(0, n).join(" "), byEffect(words.slice(n).join(" "))];
    if (effect) return subject === "it" ? effect : `${byClause(subject) ?? subject} ${effect}`;
  }
  return text;
}

export function inChinese(text: string): string {
  return text.split(/(; |\n *)/).map((part, i) => (i % 2 || part.length > maxClause ? part : clause(part))).join("");
}
